// The effects of a run, its forks and its thread, whoever has seen them.

import { ownersOf } from '../../core/people/owner.js'
import type { PastCall } from '../../core/rules/ruling.js'
import type { Json, JsonObject } from '../../core/values/json.js'
import type { Sql } from '../database.js'
import { familyOf, type RunHeader } from '../run-transaction.js'
import { Values } from '../values.js'
import { callCache, frozen, sizeOf } from './cache.js'

/**
 * One that is `released` has not happened, and one that is `doubtful` has failed without proof of that. One that is
 * `live` is at work on a worker, and will soon have a result.
 */
export type MadeEffect = PastCall & {
  key: string
  origin: string
  nodeKey: string
  state: 'claimed' | 'released' | 'doubtful' | 'done' | 'undone'
  live: boolean
}
/** `read` has the number of the last effect that was read of each run, as only one run's are stored in order. */
type Made = { effects: Map<string, MadeEffect>; read: Record<string, number>; size: number }

const byFamily = callCache<Made>()

const CHANGED = `select key, seq, effects.run_id as "runId", effects.origin, effects.node_key as "nodeKey", tool, args, value,
    round(extract(epoch from at) * 1000) as at,
    case when undo_state = 'undone' then undo_state when state = 'released' and errors > 0 then 'doubtful' else state end as state,
    coalesce(state = 'claimed' and lease_until > clock_timestamp(), false) as live
  from effects join journal using (key) where effects.origin = any($1)
    and (coalesce(seq > ($2::jsonb ->> effects.run_id)::bigint, true) or key = any($3) or undo_state = 'undone' and key <> all($4))
  order by seq`

type Row = Omit<MadeEffect, 'call'> & { seq: number; runId: string; tool: string; args: JsonObject; value: Json }

async function originsOf(sql: Sql, run: RunHeader): Promise<string[]> {
  if (run.thread === null) return [run.origin]
  const [row] = await sql.rows<{ origins: string[] | null }>(
    'select array_agg(distinct origin) as origins from runs where thread = $1 and owner = any($2)',
    [run.thread, ownersOf(run)],
  )
  return [run.origin, ...(row?.origins ?? [])]
}

/** In the order in which they started. */
export async function readMadeEffects(sql: Sql, run: RunHeader): Promise<MadeEffect[]> {
  const origins = new Set(await originsOf(sql, run))
  const before = await byFamily.peek(familyOf(run))
  const [effects, read] = [new Map(before?.effects), { ...before?.read }]
  let size = before?.size ?? 0
  const keysIn = (...states: MadeEffect['state'][]): string[] =>
    [...effects.values()].filter(({ state }) => states.includes(state)).map(({ key }) => key)
  const values = [[...origins], JSON.stringify(read), keysIn('claimed', 'released', 'doubtful'), keysIn('undone')]
  for (const { seq, runId, tool, args, value, ...about } of await sql.rows<Row>(CHANGED, values)) {
    read[runId] = Math.max(seq, read[runId] ?? seq)
    const call = frozen(await new Values(sql, about.origin).unpack({ tool, args, result: value }))
    const earlier = effects.get(about.key)
    size += sizeOf([{ call }]) - sizeOf(earlier === undefined ? [] : [earlier])
    // A later try of the same effect has a later place.
    if (earlier?.at !== about.at) effects.delete(about.key)
    effects.set(about.key, { ...about, call })
  }
  byFamily.set(familyOf(run), { effects, read, size })
  // A run that has been deleted no longer counts.
  return [...effects.values()].filter(({ origin }) => origins.has(origin))
}
