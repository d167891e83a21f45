// The calls that have given a result in a run and its forks, which is what a call outside a conversation can go by.

import { FUNCTION_PREFIX } from '../../core/loop/names.js'
import type { PastCall } from '../../core/rules/ruling.js'
import type { Json } from '../../core/values/json.js'
import type { Sql } from '../database.js'
import { UNDO_SUFFIX } from '../journal.js'
import { Values } from '../values.js'
import { callCache, frozen, sizeOf } from './cache.js'

export type FinishedCall = PastCall & { key: string; nodeKey: string }
/** `read` has the number of the last event that was read of each run. */
type Finished = { calls: FinishedCall[]; read: Record<string, number>; size: number }

const byOrigin = callCache<Finished>()

const NEW_CALLS = `select runs.id as "runId", called.seq, key, node_key as "nodeKey", data, value,
    round(extract(epoch from result.created_at) * 1000) as at
  from runs, lateral (
    select seq, at, data, call_key from events
    where run_id = runs.id and seq > coalesce(($2::jsonb ->> runs.id)::int, 0) and type = 'tool.called' offset 0
  ) as called, lateral (select key, node_key, value, created_at from journal where key = call_key offset 0) as result
  where runs.id = $1 or runs.origin = $1 and forked_from is not null order by called.at, called.seq`

type Row = Omit<FinishedCall, 'call'> & {
  runId: string
  seq: number
  data: { tool: string; input?: Json }
  value: Json
}

/** Oldest first. Calls that undo others are left out, and so are those of a graph's functions. */
export async function readFinishedCalls(sql: Sql, origin: string): Promise<FinishedCall[]> {
  const before = (await byOrigin.peek(origin)) ?? { calls: [], read: {}, size: 0 }
  const read = { ...before.read }
  const added: FinishedCall[] = []
  for (const { runId, seq, data, value, ...about } of await sql.rows<Row>(NEW_CALLS, [origin, JSON.stringify(read)])) {
    read[runId] = Math.max(seq, read[runId] ?? 0)
    if (about.nodeKey.endsWith(UNDO_SUFFIX) || data.tool.startsWith(FUNCTION_PREFIX)) continue
    const call = await new Values(sql, origin).unpack({ tool: data.tool, args: data.input ?? {}, result: value })
    added.push({ ...about, call: frozen(call) })
  }
  const calls = [...before.calls, ...added]
  byOrigin.set(origin, { calls, read, size: before.size + sizeOf(added) })
  return calls
}
