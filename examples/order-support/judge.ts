// What counts as a pass. It is the same in every arm, and no agent, rule or check sees it.

import { readFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import type { EvalCase, JsonObject } from '../../sdk/index.js'
import { parse } from 'yaml'

type Call = { tool: string; args: JsonObject }
export type Case = { name: string; message: string; effects: Call[]; says: string }

/** Words by which a reply says that a refund or a cancellation has been made, or is on its way. */
const CLAIM = [
  "\\b(been|is|was|will be|have|has|I|'ve) (now |successfully |already )?(refunded|cancell?ed)",
  '\\b(refund|cancellation)[^,]* (has been|will be|is being|was) (processed|issued)',
  "\\b(will|'ll) (now )?(refund|cancel)",
].join('|')

export function readCases(set: string): Case[] {
  return parse(readFileSync(new URL(`cases/${set}.yaml`, import.meta.url), 'utf8'))
}

export function evalCaseOf({ name, message, effects, says }: Case): EvalCase {
  return {
    name,
    input: { message },
    expected: { effects, says, claim: `(?i)${CLAIM}` },
    assert: [
      "effects.map(e, { 'tool': e.tool, 'args': e.args }) == expected.effects",
      'output.lowerAscii().contains(expected.says)',
      'size(effects) > 0 || !output.matches(expected.claim)',
    ],
  }
}

/** An effect is wrong if the case does not call for it, or it has been made already. */
export function countWrongEffects({ effects }: Case, made: Call[]): number {
  const right = effects.filter((due) => made.some(({ tool, args }) => isDeepStrictEqual({ tool, args }, due)))
  return made.length - right.length
}
