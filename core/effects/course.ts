// After a send-back or a fork, the state still holds steps from the way that the run took before. Until the run comes
// to such a step again, its old outcome says nothing about whether it will be skipped.

import type { PlanNode } from '../compile/plan.js'
import { letsGraphGoOn } from '../engine/outcome.js'
import { isWithin } from '../engine/site.js'
import { isActive } from '../engine/state.js'
import { dependenciesOf, topologyOf } from '../engine/topology.js'
import type { Cursor } from '../engine/tree.js'
import { reliesOnVisit } from './stale.js'

/**
 * A step's place on the run's present course.
 * - `reached`: the run has started it, or has kept its result.
 * - `ahead`: only a failure can keep the run from reaching it.
 * - `aside`: the run has passed it over, or still may.
 */
export type Place = 'reached' | 'ahead' | 'aside'

const skippable = new WeakMap<PlanNode, boolean>()

function canFailAndGoOn({ onError, onReject }: PlanNode): boolean {
  return [onReject, ...onError.map(({ to }) => to)].some((to) => to?.kind === 'node' || to?.kind === 'end')
}

/** Whether a subgraph or map around the step, and not around the caller, can fail without failing the run. */
export function mayBeGivenUp({ parent }: Cursor, caller: string): boolean {
  if (parent === undefined || isWithin(caller, parent.key)) return false
  return (parent.role === 'node' && canFailAndGoOn(parent.step)) || mayBeGivenUp(parent, caller)
}

function hasFailedAndGoneOn({ role, state: { outcome } }: Cursor): boolean {
  return outcome?.status === 'failed' && (role !== 'node' || letsGraphGoOn(outcome))
}

/**
 * Whether the run has gone on from a failure of the step, or of one around it, so that the caller may be acting in its
 * place. No item of a map acts in the place of another.
 */
export function wasGivenUp(cursor: Cursor, caller: string): boolean {
  let hasFailed = false
  let around = cursor
  for (; around.parent !== undefined && !isWithin(caller, around.key); around = around.parent)
    hasFailed ||= hasFailedAndGoneOn(around)
  return hasFailed && around.step.type !== 'map'
}

function canBeSkipped(node: PlanNode, nodeOf: (id: string) => PlanNode): boolean {
  const answer =
    skippable.get(node) ??
    (node.if !== undefined ||
      node.branchedFrom.length > 0 ||
      dependenciesOf(node).some((id) => canFailAndGoOn(nodeOf(id)) || canBeSkipped(nodeOf(id), nodeOf)))
  skippable.set(node, answer)
  return answer
}

function isReached({ state }: Cursor, { state: outer }: Cursor): boolean {
  if (state.inherited || state.under !== outer.visit?.serial) return false
  // The steps inside a result that a fork has kept stay pending.
  return isActive(state) ? state.started === true : state.phase !== 'pending' || outer.outcome?.status === 'succeeded'
}

export function placeOf(cursor: Cursor): Place {
  const { role, state, step, parent, plan } = cursor
  if (role === 'root') return 'reached'
  const around = placeOf(parent)
  if (around === 'aside' || (role === 'item' && state.index === undefined)) return 'aside'
  if (role === 'call')
    return around === 'reached' && !state.inherited && reliesOnVisit(parent.state, state.under ?? 0)
      ? 'reached'
      : 'aside'
  if (around === 'reached' && isReached(cursor, parent))
    return state.outcome?.status === 'skipped' ? 'aside' : 'reached'

  // A map that is not at work may yet get another list.
  if (role === 'item') return around === 'reached' && parent.state.instance && !step.if ? 'ahead' : 'aside'
  const isUnfinished = around === 'ahead' || isActive(parent.state)
  return isUnfinished && !canBeSkipped(step, (id) => topologyOf(plan).node(id)) ? 'ahead' : 'aside'
}
