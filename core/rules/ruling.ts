// What all the rules on a call come to.

import type { Rule, RuleInput, SeenCall } from '../contract/rule.js'
import type { Policy } from '../contract/tool.js'
import type { Program } from '../engine/program.js'
import { isWithin } from '../engine/site.js'
import type { ToolCall } from '../loop/message.js'
import { GRAPH_PREFIX, RUN_COMMAND } from '../loop/names.js'
import { matchesGlob } from '../values/glob.js'
import { own } from '../values/json.js'
import { abridge } from '../values/text.js'
import { type Breach, isRule, judgeRule, labelOf, type RuleLabel } from './judge.js'
import type { Viewpoint } from './viewpoint.js'

/** A rule with a `node` is about that agent's calls. Any other is about the whole run's. */
export type RuleInForce = Rule & { node?: string }

/** `key` is its journal entry, and `at` the time at which it started, where those are known. */
export type PastCall = { call: SeenCall; key?: string; at?: number }
/** `unseen` are the calls that have started and whose results the proposer did not have. Both are oldest first. */
export type History = { seen: PastCall[]; unseen: (PastCall & { nodeKey: string })[] }

/** `doubt` says which rules hold only if the calls that failed have had no effect. */
export type Ruling = { passed: RuleLabel[]; breaches: Breach[]; doubt?: string }

const REASON_LENGTH = 1000

export const NO_HISTORY: History = { seen: [], unseen: [] }

/** Whether nothing can really come of the call: it has a stub, or it runs a graph in a trial whose effects all have one. */
function isPretended({ tools, stubs = {} }: Program, tool: string): boolean {
  const isStubbed = (name: string): boolean => own(stubs, name) !== undefined
  // A `command` check runs in spite of a stub.
  if (own(tools, tool) !== undefined) return isStubbed(tool) && tool !== RUN_COMMAND
  return (
    tool.startsWith(GRAPH_PREFIX) && Object.values(tools).every(({ name, risk }) => risk === 'read' || isStubbed(name))
  )
}

/** `policies` are the operator's, as they are now. */
export function rulesOn(tool: string, policies: Policy[], program: Program, { rules = [] }: Viewpoint): RuleInForce[] {
  const operators = program.withoutRules && isPretended(program, tool) ? [] : policies
  const all = [...[...operators, ...(program.policies ?? [])].filter(isRule), ...rules]
  return all.filter((rule) => matchesGlob(rule.tool, tool))
}

/** Each unseen call goes before the first seen one that started after it. */
function inOrder(seen: PastCall[], unseen: PastCall[]): SeenCall[] {
  const calls: SeenCall[] = []
  let placed = 0
  for (const { call, at = -Infinity } of seen) {
    for (let next = unseen[placed]; next?.at !== undefined && next.at < at; next = unseen[++placed])
      calls.push(next.call)
    calls.push(call)
  }
  return [...calls, ...unseen.slice(placed).map(({ call }) => call)]
}

/**
 * A rule has to hold on what the proposer had seen, and then once more with the calls that it had not. So those can
 * stop a call, as one refund does another of the same turn, but never justify one.
 */
export function judgeRules(rules: RuleInForce[], call: Omit<RuleInput, 'calls'>, history: History): Ruling {
  const ruling: Ruling = { passed: [], breaches: [] }
  const calls = history.seen.map(({ call }) => call)
  for (const rule of rules) {
    const first = judgeRule(rule, { ...call, calls })
    if (first.status === 'broken') {
      ruling.breaches.push({ ...labelOf(rule), reason: first.reason })
      continue
    }
    const unseen = history.unseen.filter(({ nodeKey }) => isWithin(nodeKey, rule.node ?? ''))
    const second = unseen.length === 0 ? first : judgeRule(rule, { ...call, calls: inOrder(history.seen, unseen) })
    if (second.status === 'broken') {
      const tools = [...new Set(unseen.map(({ call }) => call.tool))].join(', ')
      const reason = [second.reason ?? [], `That counts other calls that have been made already, to ${tools}.`]
      ruling.breaches.push({ ...labelOf(rule), reason: reason.flat().join(' ') })
    } else if (first.status === 'passed') ruling.passed.push(labelOf(rule))
  }
  return ruling
}

/** Judges once more, with the `doubtful` calls, which failed, counted as made. A person has to judge whether they were. */
export function withDoubt(
  ruling: Ruling,
  rules: RuleInForce[],
  call: Omit<RuleInput, 'calls'>,
  { seen, unseen, doubtful }: History & { doubtful: History['unseen'] },
): Ruling {
  if (ruling.breaches.length > 0 || doubtful.length === 0) return ruling
  const all = [...unseen, ...doubtful].sort((a, b) => (a.at ?? Number.MAX_VALUE) - (b.at ?? Number.MAX_VALUE))
  const ifMade = judgeRules(rules, call, { seen, unseen: all })
  if (ifMade.breaches.length === 0) return ruling
  const expected = ifMade.breaches.map(({ expected }) => expected).join('; and ')
  const doubt = `An earlier call failed, and may have taken effect. If it did, this one may break a rule that expects: ${expected}`
  return { passed: ifMade.passed, breaches: [], doubt }
}

/** As they may be shown. Secrets go first, since one that has been cut in two is no longer recognised. */
export function redactBreaches(breaches: Breach[], hideSecrets: (text: string) => string): Breach[] {
  return breaches.map((each) => ({ ...each, reason: each.reason && abridge(hideSecrets(each.reason), REASON_LENGTH) }))
}

/** For people. An agent gets `ruleFeedback`. */
export function describeBreaches(breaches: Breach[]): string {
  const describe = ({ name, expected, reason }: Breach): string =>
    `${name === expected ? 'A rule' : `The rule "${name}"`} expects: ${expected.replace(/\.$/, '')}.${reason ? ` ${reason}` : ''}`
  return breaches.map(describe).join(' ')
}

/** Of a turn's calls, those before the call `id` that its rules count as made. `isListed` if it is among the effects. */
export function unlistedBefore(
  proposed: ToolCall[],
  id: string | undefined,
  isListed: boolean,
  nodeKey: string,
): History['unseen'] {
  const place = proposed.findIndex((call) => call.id === id)
  const tool = proposed[place]?.name
  return proposed
    .filter(({ name }, index) => index < place && (name === tool ? !isListed : name.startsWith(GRAPH_PREFIX)))
    .map(({ name, args }) => ({ call: { tool: name, args, result: null }, nodeKey }))
}
