// Which of a run's browser sessions a step works in. A session is named by the key of the step that opened it.

import { innermost, withoutItems } from '../compile/node-paths.js'
import type { Plan, Step } from '../compile/plan.js'
import { type Program, planOf } from '../engine/program.js'
import { topologyOf } from '../engine/topology.js'
import { own } from '../values/json.js'

/** The graph whose nodes come next in a key that starts with `around`. Undefined inside an agent. */
function planWithin(program: Program, around: string[]): Plan | undefined {
  let plan: Plan | undefined = planOf(program, program.root)
  for (const name of around.map(withoutItems)) {
    // What follows an agent in a key is the name of a graph that it called.
    const step: Step | undefined = plan && innermost(topologyOf(plan).node(name))
    plan = step === undefined || step.type === 'graph' ? own(program.graphs, step?.graph ?? name) : undefined
  }
  return plan
}

function parted(one: string, other: string): { around: string[]; ones: string[]; others: string[] } {
  const [ones, others] = [one.split('.'), other.split('.')]
  const differs = ones.findIndex((name, index) => name !== others[index])
  const at = differs < 0 ? ones.length : differs
  return { around: ones.slice(0, at), ones: ones.slice(at), others: others.slice(at) }
}

/** Whether `later` waits for `earlier`, or is that step or inside it. */
function follows(program: Program, later: string, earlier: string): boolean {
  const { around, ones, others } = parted(earlier, later)
  const [first, second] = [ones[0], others[0]].map((name) => name && withoutItems(name))
  if (first === undefined) return true
  // Two items of one map, or two calls of one graph.
  if (second === undefined || first === second) return false
  const plan = planWithin(program, around)
  return plan !== undefined && topologyOf(plan).fromHereOn(first).has(second)
}

/** Whether the two steps can be at work at the same time. */
export function areParallel(program: Program, one: string, other: string): boolean {
  return !follows(program, one, other) && !follows(program, other, one)
}

/** The step's own session, or else the last ones opened before it. There are several where branches have joined. */
export function nearestSessions(program: Program, step: string, sessions: string[]): string[] {
  if (sessions.includes(step)) return [step]
  // What one item of a map has opened is no more the next node's than what another has.
  const isInOtherItem = (session: string): boolean => parted(session, step).ones.some((name) => name.includes('['))
  const before = sessions.filter((session) => follows(program, step, session) && !isInOtherItem(session))
  return before.filter((session) => !before.some((other) => other !== session && follows(program, other, session)))
}
