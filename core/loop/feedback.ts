// What an agent is told about a result that failed a check. A dead end is something that it has tried in vain.

import { digest } from '../values/digest.js'
import { asText, type Json } from '../values/json.js'
import { abridge } from '../values/text.js'

export const SAW_LENGTH = 4000
const DEAD_END_LENGTH = 300
const DEAD_ENDS_SHOWN = 5

/** A check that a result did not pass. `check` is its index, or `schema`. */
export type Miss = { check: number | 'schema'; failed: string; expected: string; saw: Json; fence?: Json }
export type DeadEnd = { identity: string; summary: string }

export function deadEndOf(miss: Miss, result: Json): DeadEnd {
  const tried = abridge(asText(result), DEAD_END_LENGTH)
  return {
    identity: digest(miss.check, miss.saw),
    summary: `${tried} failed: ${abridge(miss.failed, DEAD_END_LENGTH)}`,
  }
}

export function describeMiss(miss: Miss): string {
  return `${miss.failed} Expected: ${miss.expected}. Saw: ${abridge(asText(miss.saw), DEAD_END_LENGTH)}`
}

export function listDeadEnds(deadEnds: DeadEnd[]): string {
  const shown = deadEnds.slice(-DEAD_ENDS_SHOWN).map((deadEnd) => `\n- ${deadEnd.summary}`)
  return shown.length === 0 ? ' None so far.' : shown.join('')
}

function describeFence(fence: Json | undefined): string {
  if (fence === undefined) return 'Change only what it takes to pass this check.'
  return Array.isArray(fence) ? `Change only: ${fence.map(asText).join(', ')}` : asText(fence)
}

export function feedbackOn(miss: Miss, earlier: DeadEnd[]): string {
  return [
    `FAILED: ${miss.failed}`,
    `EXPECTED: ${miss.expected}`,
    `SAW: ${abridge(asText(miss.saw), SAW_LENGTH)}`,
    `FENCE: ${describeFence(miss.fence)}`,
    `DEAD ENDS:${listDeadEnds(earlier)}`,
    'Correct it, and reply with the whole result again.',
  ].join('\n')
}

/** The globs of a fence that lists paths. Any other fence is only advice. */
export function fencePaths(fence: Json | undefined): string[] | undefined {
  return Array.isArray(fence) && fence.every((path) => typeof path === 'string') ? fence : undefined
}
