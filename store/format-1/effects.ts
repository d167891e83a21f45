// Format 1 kept no list of effects. Its events say what was called, and its journal which of those calls were effects.

import type { JsonObject } from '../../core/values/json.js'
import { json } from '../database.js'
import { callDigest } from '../effects.js'
import type { ClaimedEffect } from '../journal.js'
import type { RunTransaction } from '../run-transaction.js'

type Row = {
  runId: string
  type: string
  node: string
  at: Date
  order: number
  data: { visit?: number; step?: string; tool?: string; input?: JsonObject }
}
type Call = { key: string; nodeKey: string; effect: ClaimedEffect | null; reply: { call?: string } | null }

/** Later than any event of format 1, in microseconds, so that they all come before the effects that are made now. */
const END_OF_TIME = 4e15

/** Does it for all the runs that share this one's effects, since any of them may have reversed one. */
export async function importEffects(transaction: RunTransaction): Promise<void> {
  const { sql, run } = transaction
  const events = await sql.rows<Row>(
    `select run_id as "runId", type, node, at, data, (extract(epoch from at) * 1e6)::bigint as "order" from events
     where run_id in (select id from runs where (id = $1 or origin = $1 and forked_from is not null) and format = 1 and log_length = 0)
       and type in ('node.started', 'tool.started', 'tool.called', 'tool.reused') order by run_id, seq`,
    [run.origin],
  )
  const calls = await sql.rows<Call>(
    `select key, node_key as "nodeKey", effect, reply from journal where key = any($1) and state <> 'released'`,
    [events.flatMap(({ data }) => data.step ?? [])],
  )
  // An effect's result has a key of its own. That of a read, or of work in a workspace, is its call's.
  const effects = new Map(
    calls.filter(({ key, effect, reply }) => effect ?? (reply?.call ?? key) !== key).map((call) => [call.key, call]),
  )
  const visits = new Map<string, number>()
  for (const { runId, type, node, at, order, data } of events) {
    if (type === 'node.started') visits.set(`${runId} ${node}`, data.visit ?? 1)
    const call = effects.get(data.step ?? '')
    if (call === undefined) continue
    sql.write('insert into effect_uses (run_id, key, node_key, visit) values ($1, $2, $3, $4) on conflict do nothing', [
      runId,
      call.key,
      call.nodeKey,
      visits.get(`${runId} ${node}`) ?? 1,
    ])
    const args = call.effect?.args ?? (type === 'tool.called' ? data.input : undefined)
    if (args === undefined) continue
    sql.write(
      `insert into effects (key, seq, origin, run_id, node, node_key, tool, args, call, at)
       values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) on conflict do nothing`,
      [
        call.key,
        order - END_OF_TIME,
        run.origin,
        runId,
        node,
        call.nodeKey,
        data.tool,
        json(await transaction.values.pack(args)),
        callDigest(run.origin, data.tool ?? '', args),
        at,
      ],
    )
  }
}
