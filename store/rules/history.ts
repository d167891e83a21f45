// What a call's rules are judged on.

import { isWithin } from '../../core/engine/site.js'
import type { PastCall } from '../../core/rules/ruling.js'
import type { Viewpoint } from '../../core/rules/viewpoint.js'
import type { Sql } from '../database.js'
import type { RunHeader } from '../run-transaction.js'
import { type FinishedCall, readFinishedCalls } from './finished-calls.js'
import { type MadeEffect, readMadeEffects } from './made-effects.js'
import { readSeenCalls } from './seen-calls.js'

/** What has happened outside the call's conversations. */
type Happened = { finished: FinishedCall[]; effects: MadeEffect[] }

/** `ownKey` is the key of the call's own effect, an earlier try of which does not count against it. `then` is for a call in the past. */
export async function readHistory(
  sql: Sql,
  run: RunHeader,
  { heads, within }: Viewpoint,
  ownKey?: string,
  then?: Happened,
): Promise<{ seen: PastCall[]; unseen: MadeEffect[]; doubtful: MadeEffect[] }> {
  let seen: PastCall[] = []
  for (const head of heads) seen = seen.concat((await readSeenCalls(sql, head)).calls)
  const finished = within === undefined ? [] : (then?.finished ?? (await readFinishedCalls(sql, run.origin)))
  const effects = then?.effects ?? (await readMadeEffects(sql, run))
  const undone = new Set(effects.filter(({ state }) => state === 'undone').map(({ key }) => key))
  seen = seen.concat(finished.filter(({ key, nodeKey }) => isWithin(nodeKey, within ?? '') && !undone.has(key)))
  const known = new Set([ownKey, ...seen.map(({ key }) => key)])
  const unknownIn = (...states: MadeEffect['state'][]): MadeEffect[] =>
    effects.filter(({ key, state }) => !known.has(key) && states.includes(state))
  return { seen, unseen: unknownIn('claimed', 'done'), doubtful: unknownIn('doubtful') }
}
