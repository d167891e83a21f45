import type { DrawnEdge, DrawnStep } from '../contract/drawing.js'
import { abridge } from '../values/text.js'
import { toDrawing } from './drawing.js'
import type { Plan, Step } from './plan.js'

/** Any other type is drawn as a plain box. */
const SHAPES: Partial<Record<Step['type'], [open: string, close: string]>> = {
  agent: ['([', '])'],
  value: ['(', ')'],
  code: ['[\\', '\\]'],
  router: ['{', '}'],
  approval: ['{{', '}}'],
  map: ['[/', '/]'],
  graph: ['[[', ']]'],
  wait: ['>', ']'],
}

const DEPENDENCY_ARROWS = { required: '-->', optional: '-.->|"optional"|', after: '-.->' }

export function toMermaid(plan: Plan): string {
  const { nodes, edges } = toDrawing(plan)
  // Generated keys, because an id such as `style` or `a--b` would be read as Mermaid's own syntax.
  const keys = new Map(nodes.map(({ id }, index) => [id, `n${index}`]))
  const boxes = nodes.map(({ id, step }) => {
    const [open, close] = SHAPES[step.type] ?? ['[', ']']
    return `${keys.get(id)}${open}"${plain(id)}<br/>${plain(summary(step))}"${close}`
  })
  const arrows = edges.map((edge) => {
    const from = keys.get(edge.from)
    return `${from} ${arrowOf(edge)} ${edge.kind === 'exit' ? `${from}_${edge.to}(("${edge.to}"))` : keys.get(edge.to)}`
  })
  return `${['flowchart TD', ...boxes, ...arrows].join('\n  ')}\n`
}

function summary({ type, uses, body }: DrawnStep): string {
  if (body !== undefined) return `map of ${summary(body)}`
  return type === 'tool' || type === 'graph' ? `${type} ${uses}` : type
}

function arrowOf(edge: DrawnEdge): string {
  if (edge.kind === 'back') return `-.->|"${plain(labelOf(edge))}<br/>back, max ${edge.max}"|`
  return edge.kind === 'branch' || edge.kind === 'exit'
    ? `-->|"${plain(labelOf(edge))}"|`
    : DEPENDENCY_ARROWS[edge.kind]
}

function labelOf({ on, if: condition }: DrawnEdge): string {
  if (on === 'route' || on === 'default') return condition ?? 'default'
  return condition === undefined ? `on ${on}` : `on ${on} if ${condition}`
}

/** Everything but letters and digits becomes an entity, so no text is taken for markup, a link or a directive. */
function plain(text: string): string {
  return abridge(text.replace(/\s+/g, ' '), 120).replace(
    /[^\p{L}\p{N} .,-]/gu,
    (symbol) => `#${symbol.codePointAt(0)};`,
  )
}
