// What a retry or a fork would reuse, said before it is made.

import type { Plan, PlanNode } from '../compile/plan.js'
import type { Forecast } from '../contract/run.js'
import { digest } from '../digest.js'
import { withDefaults } from '../input-defaults.js'
import type { Json } from '../json.js'
import { topologyOf } from './topology.js'
import { digestReads, staticPart } from './visits.js'

/** `settled` says for each node that has an outcome whether that outcome stands. */
export function forecast(
  plan: Plan,
  settled: Map<string, boolean>,
  changed: (node: PlanNode) => boolean = () => false,
): Forecast {
  const topology = topologyOf(plan)
  const open = plan.nodes.filter((node) => settled.get(node.id) !== true || changed(node))
  const run = new Set(open.flatMap((node) => [...topology.fromHereOn(node.id)]))
  const ids = plan.nodes.map((node) => node.id)
  return { reuse: ids.filter((id) => !run.has(id)), run: ids.filter((id) => run.has(id)) }
}

type Version = { plan: Plan; input: Json }

/** Whether a node's definition, or the part of the input that it reads, differs between two runs. */
export function differs(node: PlanNode, before: Version, after: Version): boolean {
  const earlier = before.plan.nodes.find(({ id }) => id === node.id)
  // A step into the input that depends on another value could land anywhere in what precedes it.
  const reads = node.reads.filter(([variable]) => variable === 'input').map(staticPart)
  const readIn = ({ plan, input }: Version): string => digestReads(reads, { input: withDefaults(plan.input, input) })
  return digest(earlier) !== digest(node) || readIn(before) !== readIn(after)
}
