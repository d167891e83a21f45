// What a fork takes over from the state of its source.

import { letsGraphGoOn } from '../engine/outcome.js'
import type { RunState, StepState } from '../engine/state.js'

type Steps = Record<string, StepState>

/** By top-level node. `whole` ones are expected to stand, and `redone` ones run again whatever they read. */
type Inheritance = { whole: Set<string>; redone: Set<string> }

function mapSteps(steps: Steps = {}, change: (step: StepState, name: string) => StepState): Steps {
  return Object.fromEntries(Object.entries(steps).map(([name, step]) => [name, change(step, name)]))
}

/** Its outcome lets the graph go on, and it has not been sent back since. */
function stands(step: StepState | undefined): boolean {
  return letsGraphGoOn(step?.outcome) && step?.correction === undefined
}

export function standingNodes({ root }: RunState): Set<string> {
  return new Set(Object.entries(root.children ?? {}).flatMap(([id, step]) => (stands(step) ? [id] : [])))
}

/** The visit keeps its serial, by which its calls are found in the journal. */
function withoutResult({ visit, children, correction }: StepState, inside: (step: StepState) => StepState): StepState {
  return {
    phase: 'pending',
    inherited: true,
    correction: correction?.afterUndo && { afterUndo: true },
    // No inputs match the empty digest, so the step starts on a first visit of its own.
    visit: visit && { ...visit, inputs: '', correction: undefined },
    children: children && mapSteps(children, inside),
  }
}

function redone(step: StepState): StepState {
  return withoutResult(step, redone)
}

function whole({ visit, outcome, correction, under, attempt, frame, children, index, call }: StepState): StepState {
  const kept = { visit, outcome, correction, under, attempt, frame, index, call }
  return { ...kept, phase: 'pending', inherited: true, children: children && mapSteps(children, whole) }
}

/** A result is kept, and counts if the step's inputs turn out the same. A map or subgraph is gone through again. */
function ifUnchanged(step: StepState): StepState {
  const isContainer = step.frame?.conversation === undefined && step.children !== undefined
  if (isContainer) return withoutResult(step, ifUnchanged)
  return stands(step) ? whole(step) : redone(step)
}

/** The steps with which the fork's log starts. */
export function inheritedSteps({ root }: RunState, inheritance: Inheritance): Steps {
  return mapSteps(root.children, (step, id) => {
    if (inheritance.redone.has(id)) return redone(step)
    return inheritance.whole.has(id) ? whole(step) : ifUnchanged(step)
  })
}
