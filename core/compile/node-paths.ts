// From the paths in a run's events, such as `bugs[3].fix`, to the steps of its program.

import { type Program, planOf } from '../engine/program.js'
import { own } from '../values/json.js'
import type { Plan, PlanNode, Step } from './plan.js'

const ITEM = /\[[^\]]*\]/g

/** `bugs[].fix`: one name for all items of a map. */
export function acrossItems(path: string): string {
  return path.replace(ITEM, '[]')
}

/** `bugs.fix`: how a lesson names its node. */
export function withoutItems(path: string): string {
  return path.replace(ITEM, '')
}

/** `bugs[3].fix`, `bugs[3]` and `bugs`. */
export function pathsAround(path: string): string[] {
  return [path, ...[...path.matchAll(/[.[]/g)].map(({ index }) => path.slice(0, index)).reverse()]
}

export function innermost(step: Step): Step {
  return step.type === 'map' ? innermost(step.body) : step
}

/** `prefix` is the path of the graph instance with its dot, or empty in the run's own graph. */
type Located = { plan: Plan; node: PlanNode; prefix: string }

/** Undefined for a node that the program lacks, and inside a graph that an agent called as a tool. */
export function locate(program: Program, path: string): Located | undefined {
  let plan: Plan | undefined = planOf(program, program.root)
  let found: Located | undefined
  for (const id of withoutItems(path).split('.')) {
    const node: PlanNode | undefined = plan?.nodes.find((each) => each.id === id)
    if (plan === undefined || node === undefined) return undefined
    found = { plan, node, prefix: found === undefined ? '' : `${found.prefix}${found.node.id}.` }
    const step = innermost(node)
    plan = step.type === 'graph' ? own(program.graphs, step.graph) : undefined
  }
  return found
}

/** A map itself for `bugs`, and its body for `bugs[3]`. */
export function stepAt(program: Program, path: string): Step | undefined {
  let step: Step | undefined = locate(program, path)?.node
  for (const _ of acrossItems(path).split('.').at(-1)?.match(ITEM) ?? []) {
    step = step?.type === 'map' ? step.body : undefined
  }
  return step
}
