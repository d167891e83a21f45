// What a model is told about its tool calls.

import type { Failure } from '../errors/failure.js'
import type { Breach } from '../rules/judge.js'
import { digest } from '../values/digest.js'
import { asText, type Json } from '../values/json.js'
import { abridge } from '../values/text.js'
import type { CallResult, OpenCall } from './conversation.js'
import { type DeadEnd, deadEndOf, listDeadEnds, SAW_LENGTH } from './feedback.js'
import { HANDOFF_PREFIX } from './names.js'

export function told(content: string, more?: Partial<CallResult>): CallResult {
  return { answer: { content }, identity: digest(content), ...more }
}

export function toldOfFailure({ code, message }: Pick<Failure, 'code' | 'message'>): CallResult {
  return told(`Error: ${message}`, { failure: { code, message } })
}

/** Its identity leaves out the dead ends, which grow, so that a call which is stopped again counts as a repeat. */
export function toldOfBreaches(
  { code, message, breaches = [] }: Pick<Failure, 'code' | 'message'> & { breaches?: Breach[] },
  tool: string,
  args: Json,
  deadEnds: DeadEnd[],
): CallResult {
  const failed = `expected ${breaches.map(({ expected }) => expected).join('; and ')}`
  const { summary } = deadEndOf({ check: 0, failed, expected: '', saw: null }, { tool, args })
  const deadEnd = { identity: digest(tool, args), summary }
  return told(ruleFeedback(tool, args, breaches, deadEnds), {
    identity: digest(message),
    failure: { code, message },
    deadEnd,
  })
}

/** The handoff that a turn's calls make, of those `offered`. Of several, the first stands, and the others are told so. */
export function settleHandoffs(calls: OpenCall[], offered: { name: string }[]): string | undefined {
  const targetOf = (call: OpenCall): string | undefined =>
    offered.find(({ name }) => call.name === HANDOFF_PREFIX + name)?.name
  const [first, ...others] = calls.filter((call) => targetOf(call) && !call.result?.failure && !call.result?.rejected)
  const to = first && targetOf(first)
  for (const call of others)
    call.result = told(`This handoff did not happen: the conversation went to ${to}.`, { rejected: true })
  return to
}

/**
 * What an agent is told about a call that a rule has stopped.
 *
 * `deadEnds` are what the agent has tried before this turn. Where every rule gives its own reason, that comes last and
 * the call is not quoted, because a small model follows the last line and copies any call that it is shown.
 */
export function ruleFeedback(tool: string, args: Json, breaches: Breach[], deadEnds: DeadEnd[]): string {
  const reasons = breaches.flatMap(({ reason }) => reason ?? [])
  const failed = `FAILED: This call to ${tool} breaks a rule, so it did not run.`
  const expected = `EXPECTED: ${breaches.map(({ expected }) => expected).join('; and ')}`
  if (reasons.length === breaches.length) return [failed, expected, ...reasons].join('\n')
  return [
    [failed, ...reasons].join(' '),
    expected,
    `SAW: ${abridge(asText(args), SAW_LENGTH)}`,
    'FENCE: Change only what it takes to meet the rule. Take values from the results of your tools, and do not guess.',
    `DEAD ENDS:${listDeadEnds(deadEnds)}`,
    'Make the call again once it meets the rule. If it cannot, say so.',
  ].join('\n')
}
