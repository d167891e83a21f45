// What counts as a pass. It is the same in every arm, and no agent, rule or check sees it.

import { readFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { parse } from 'yaml'
import type { EvalCase, JsonObject } from '../../sdk/index.js'
import { ORDERS } from './orders.js'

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
  const order = /[A-Z]-\d+/.exec(message)?.[0] ?? ''
  return {
    name,
    // The look-up is stubbed too, since `rules: false` keeps the config's rules on a tool that really runs.
    stubs: {
      get_order: { order, ...ORDERS.get(order) },
      refund: { status: 'refunded' },
      cancel: { status: 'cancelled' },
    },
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
