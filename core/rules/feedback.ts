// What an agent is told about a call that a rule has stopped.

import { type DeadEnd, listDeadEnds } from '../loop/feedback.js'
import { asText, type Json } from '../values/json.js'
import { abridge } from '../values/text.js'
import type { Breach } from './judge.js'

const SAW_LENGTH = 4000

/**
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
