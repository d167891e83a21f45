// Which of a run's browser sessions a step works in. A session is named by the key of the step that opened it.

import { innermost, withoutItems } from '../compile/node-paths.js'
import type { Plan } from '../compile/plan.js'
import { type Program, planOf } from '../engine/program.js'
import { topologyOf } from '../engine/topology.js'
import { own } from '../values/json.js'

/** One name in a step's key, with the graph that has it as a node. An agent's call of a graph is a node of none. */
type Part = { name: string; plan: Plan | undefined }

const NODE = /^[^.]*/
/** A call runs to its closing bracket, since the name of its graph may hold dots. */
const CALL = /^[^\]]*\]?/

function partsOf(program: Program, key: string): Part[] {
  const parts: Part[] = []
  let plan: Plan | undefined = planOf(program, program.root)
  for (let rest = key; rest !== ''; ) {
    const name: string = (plan === undefined ? CALL : NODE).exec(rest)?.[0] ?? rest
    parts.push({ name, plan })
    rest = rest.slice(name.length + 1)
    plan = planInside(program, { name, plan })
  }
  return parts
}

function planInside(program: Program, { name, plan }: Part): Plan | undefined {
  const id = withoutItems(name)
  if (plan === undefined) return own(program.graphs, id)
  const node = plan.nodes.find((each) => each.id === id)
  const step = node && innermost(node)
  return step?.type === 'graph' ? own(program.graphs, step.graph) : undefined
}

/** What is left of each key after the start that they share. */
function afterCommonStart(program: Program, one: string, other: string): [Part[], Part[]] {
  const [ones, others] = [partsOf(program, one), partsOf(program, other)]
  const differs = ones.findIndex(({ name }, index) => name !== others[index]?.name)
  const at = differs < 0 ? ones.length : differs
  return [ones.slice(at), others.slice(at)]
}

/** Whether `later` waits for `earlier`, or is that step or inside it. */
function follows(program: Program, later: string, earlier: string): boolean {
  const [[first], [second]] = afterCommonStart(program, earlier, later)
  if (first === undefined) return true
  if (second === undefined || first.plan === undefined) return false
  const [from, to] = [withoutItems(first.name), withoutItems(second.name)]
  // With the same id, they are two items of one map.
  return from !== to && topologyOf(first.plan).fromHereOn(from).has(to)
}

/** Whether the two steps can be at work at the same time. */
export function areParallel(program: Program, one: string, other: string): boolean {
  return !follows(program, one, other) && !follows(program, other, one)
}

/** The step's own session, or else the last ones opened before it. There are several where branches have joined. */
export function nearestSessions(program: Program, step: string, sessions: string[]): string[] {
  if (sessions.includes(step)) return [step]
  // The node after a map takes over no item's session, as no item has a better claim than another.
  const isInOtherItem = (session: string): boolean =>
    afterCommonStart(program, session, step)[0].some(({ name }) => name.includes('['))
  const before = sessions.filter((session) => follows(program, step, session) && !isInOtherItem(session))
  return before.filter((session) => !before.some((other) => other !== session && follows(program, other, session)))
}
