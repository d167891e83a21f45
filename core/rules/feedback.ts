// What an agent is told about a call that a rule has stopped.

import { type DeadEnd, listDeadEnds } from '../loop/feedback.js'
import { asText, type Json } from '../values/json.js'
import { abridge } from '../values/text.js'
import type { Breach } from './judge.js'

const SAW_LENGTH = 4000

/** `deadEnds` are what the agent has tried before this turn. */
export function ruleFeedback(tool: string, args: Json, breaches: Breach[], deadEnds: DeadEnd[]): string {
  const reasons = breaches.flatMap(({ reason }) => reason ?? [])
  return [
    `FAILED: ${[`This call to ${tool} breaks a rule, so it did not run.`, ...reasons].join(' ')}`,
    `EXPECTED: ${breaches.map(({ expected }) => expected).join('; and ')}`,
    `SAW: ${abridge(asText(args), SAW_LENGTH)}`,
    'FENCE: Change only what it takes to meet the rule. Take values from the results of your tools, and do not guess.',
    `DEAD ENDS:${listDeadEnds(deadEnds)}`,
    'Make the call again once it meets the rule. If it cannot, say so.',
  ].join('\n')
}
