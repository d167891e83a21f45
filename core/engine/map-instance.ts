// Who runs next among the items of a map.

import type { MapStep } from '../compile/plan.js'
import { isActive, type MapContent, type MapInstance, noCounts, type Surroundings } from './state.js'
import type { Transition } from './transition.js'
import { type Cursor, childOf, childrenOf } from './tree.js'

export function openMap(transition: Transition, map: Cursor, content: MapContent, around: Surroundings): MapInstance {
  transition.rearrange(map, content.ids)
  transition.emit(map, 'node.listed', { items: content.ids.length })
  return { ...content, around, counts: { ...noCounts(), pending: content.ids.length }, reached: 0, failures: 0 }
}

/** The item has an outcome, new or kept. */
export function settleItem(transition: Transition, item: Cursor, instance: MapInstance): void {
  if (item.state.outcome?.status === 'failed') instance.failures++
  transition.move(item, 'settled')
}

/** Starts items in order, as far as the map's concurrency allows. Once it is bound to fail, it starts no more. */
export function reviewMap(transition: Transition, map: Cursor, step: MapStep, instance: MapInstance): void {
  const { counts, ids } = instance
  const doomed = instance.failures > step.tolerate
  // An interrupted item keeps its slot, as its gate would otherwise be followed by the next item's.
  const hasRoom = (): boolean => counts.running + counts.waiting + counts.interrupted < step.concurrency
  for (let id = ids[instance.reached]; !doomed && id !== undefined && hasRoom(); id = ids[instance.reached]) {
    childOf(map, id).state.index = instance.reached++
    transition.start(childOf(map, id))
  }
  if (!doomed || counts.running > 0) return

  // Where the map's failure leads somewhere, people get to decide on the other items first.
  const leadsOn = [step.onReject, ...step.onError.map(({ to }) => to)].some((to) => to && to.kind !== 'fail')
  if (counts.waiting === 0)
    for (const item of childrenOf(map, ({ outcome }) => outcome?.status === 'failed')) transition.move(item, 'failed')
  else if (!leadsOn) transition.interrupt(childrenOf(map, isActive), 'cancelled')
}
