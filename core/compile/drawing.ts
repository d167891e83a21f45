import type { Drawing, DrawnEdge, DrawnStep } from '../contract/drawing.js'
import type { ToolSpec } from '../contract/tool.js'
import { readsIn } from '../expression/reads.js'
import { own } from '../values/json.js'
import type { Plan, PlanNode, Step, Target } from './plan.js'

/** A plan's shape, without its prompts and arguments. */
export function toDrawing(plan: Plan, tools: Record<string, ToolSpec> = {}): Drawing {
  return {
    name: plan.name,
    nodes: plan.nodes.map((node) => ({
      id: node.id,
      step: { ...drawStep(node, tools), ...(node.type === 'wait' && node.event && { dataRead: readFrom(plan, node) }) },
    })),
    edges: plan.nodes.flatMap((node) => [...entriesOf(node), ...exitsOf(node)]),
  }
}

function drawStep(step: Step, tools: Record<string, ToolSpec>): DrawnStep {
  const drawn = { type: step.type, description: step.description, checks: step.checks.length }
  if (step.type === 'agent') return { ...drawn, uses: step.model }
  if (step.type === 'tool') return { ...drawn, uses: step.tool, risk: own(tools, step.tool)?.risk }
  if (step.type === 'code') return { ...drawn, uses: step.function }
  if (step.type === 'graph') return { ...drawn, uses: step.graph }
  return step.type === 'map' ? { ...drawn, body: drawStep(step.body, tools) } : drawn
}

/** Each path goes as far as its steps are plain names. */
function readFrom({ nodes, output }: Plan, { id }: PlanNode): string[][] {
  const reads = [...nodes.flatMap((node) => node.reads), ...(output ? readsIn(output) : [])]
  return reads
    .filter(([variable, name]) => variable === 'nodes' && name === id)
    .map(([, , ...steps]) => {
      const end = steps.findIndex((step) => typeof step !== 'string')
      return (end < 0 ? steps : steps.slice(0, end)).map(String)
    })
}

function entriesOf(node: PlanNode): DrawnEdge[] {
  const kinds = ['required', 'optional', 'after'] as const
  return kinds.flatMap((kind) => node[kind].map((from) => ({ from, to: node.id, kind })))
}

function exitsOf(node: PlanNode): DrawnEdge[] {
  const edge = (on: DrawnEdge['on'], target: Target, condition?: string): DrawnEdge => {
    const start = { from: node.id, on, if: condition }
    if (target.kind === 'back') return { ...start, kind: 'back', to: target.node, max: target.max }
    if (target.kind === 'node') return { ...start, kind: 'branch', to: target.node }
    return { ...start, kind: 'exit', to: target.kind }
  }
  const routes =
    node.type === 'router'
      ? [...node.routes.map((route) => edge('route', route.to, route.if)), edge('default', node.default)]
      : []
  return [
    ...routes,
    ...node.onError.map((route) => edge('error', route.to, route.if)),
    ...(node.onReject ? [edge('reject', node.onReject)] : []),
  ]
}
