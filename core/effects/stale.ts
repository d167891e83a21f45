// Has steps run again whose effects no longer stand, because they were undone or a person asked for a repeat.

import { isWithin } from '../engine/site.js'
import type { StepState } from '../engine/state.js'
import { own } from '../values/json.js'

/** A visit of a step, whose effect no longer stands. */
export type Stale = { key: string; visit: number }

/** An agent's call of a graph, as in `.billing.refund[a1~2]`. Unlike a node's id, a graph's name may hold dots. */
const CALL = /^\.([^[]+\[[^\]]*\])/
const ITEM = /^\[([^\]]*)\]/
const NODE = /^\.?([^.[]+)/

/** The steps that lead from `outer` down to the one whose key goes on with `rest`. Empty if there is none. */
function stepsDownTo(outer: StepState, rest: string): StepState[] {
  for (const pattern of [CALL, ITEM, NODE]) {
    const [part = '', name = ''] = pattern.exec(rest) ?? []
    const step = own(outer.children ?? {}, name)
    if (step === undefined) continue
    if (part === rest) return [step]
    const inner = stepsDownTo(step, rest.slice(part.length))
    return inner.length === 0 ? [] : [step, ...inner]
  }
  return []
}

/** An agent that was sent back keeps its transcript, and so goes on relying on what it did in earlier visits. */
export function reliesOnVisit({ visit, frame }: StepState, serial: number): boolean {
  const since = (frame?.conversation ?? frame?.earlier)?.since
  return visit !== undefined && (since ?? visit.serial) <= serial && serial <= visit.serial
}

/** The steps from `outer` down to the stale one, if that still relies on the effect. */
export function currentSteps(outer: StepState, outerKey: string, { key, visit }: Stale): StepState[] {
  const isInside = key !== outerKey && isWithin(key, outerKey)
  const steps = isInside ? stepsDownTo(outer, key.slice(outerKey.length)) : []
  const last = steps.at(-1)
  return last !== undefined && reliesOnVisit(last, visit) ? steps : []
}

/**
 * Has the stale steps inside `outer` run again, and so those around them. One that is owed a new visit already is
 * passed over, so that a failed subgraph which undid its own effects stays as it was handled. An agent loses its
 * transcript, which says that the effect was made, and which feedback would otherwise have it go on from.
 */
export function invalidate(outer: StepState, outerKey: string, stale: Stale[]): void {
  for (const each of stale) {
    const steps = currentSteps(outer, outerKey, each)
    for (const step of steps.at(-1)?.correction === undefined ? steps : steps.slice(-1)) {
      step.correction = { ...step.correction, afterUndo: true }
      step.frame &&= { files: step.frame.files }
    }
  }
}
