import { abridge } from '../text.js'
import type { Plan, PlanNode, Step, Target } from './plan.js'

const SHAPES: Record<Step['type'], [open: string, close: string]> = {
  agent: ['([', '])'],
  tool: ['[', ']'],
  value: ['(', ')'],
  router: ['{', '}'],
  approval: ['{{', '}}'],
  map: ['[/', '/]'],
  graph: ['[[', ']]'],
  wait: ['>', ']'],
}

export function toMermaid(plan: Plan): string {
  // Generated keys, because an id such as `style` or `a--b` would be read as Mermaid's own syntax.
  const keys = new Map(plan.nodes.map(({ id }, index) => [id, `n${index}`]))
  const boxes = plan.nodes.map((node) => {
    const [open, close] = SHAPES[node.type]
    return `${keys.get(node.id)}${open}"${plain(node.id)}<br/>${plain(summary(node))}"${close}`
  })
  const edges = plan.nodes.flatMap((node) => {
    const key = keys.get(node.id)
    return [
      ...node.required.map((id) => `${keys.get(id)} --> ${key}`),
      ...node.optional.map((id) => `${keys.get(id)} -.->|"optional"| ${key}`),
      ...node.after.map((id) => `${keys.get(id)} -.-> ${key}`),
      ...exitsOf(node).map(([label, target]) => {
        if (target.kind === 'back')
          return `${key} -.->|"${plain(label)}<br/>back, max ${target.max}"| ${keys.get(target.node)}`
        const to = target.kind === 'node' ? keys.get(target.node) : `${key}_${target.kind}(("${target.kind}"))`
        return `${key} -->|"${plain(label)}"| ${to}`
      }),
    ]
  })
  return `${['flowchart TD', ...boxes, ...edges].join('\n  ')}\n`
}

function summary(step: Step): string {
  if (step.type === 'tool') return `tool ${step.tool}`
  if (step.type === 'graph') return `graph ${step.graph}`
  return step.type === 'map' ? `map of ${summary(step.body)}` : step.type
}

function exitsOf(node: PlanNode): [label: string, target: Target][] {
  const exits: [string, Target][] = []
  if (node.type === 'router') {
    for (const route of node.routes) exits.push([route.if, route.to])
    exits.push(['default', node.default])
  }
  for (const route of node.onError)
    exits.push([route.if === undefined ? 'on error' : `on error if ${route.if}`, route.to])
  if (node.onReject) exits.push(['on reject', node.onReject])
  return exits
}

/** Everything but letters and digits becomes an entity, so no text is taken for markup, a link or a directive. */
function plain(text: string): string {
  return abridge(text.replace(/\s+/g, ' '), 120).replace(
    /[^\p{L}\p{N} .,-]/gu,
    (symbol) => `#${symbol.codePointAt(0)};`,
  )
}
