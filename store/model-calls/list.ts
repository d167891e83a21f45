import type { ModelCall, ModelCallPurpose } from '../../core/contract/model-call.js'
import type { JsonObject } from '../../core/values/json.js'
import type { Sql } from '../database.js'
import { filters } from '../paging.js'
import type { Outcome, RequestRow } from './record.js'

export type CallRow = Pick<
  ModelCall,
  'id' | 'node' | 'model' | 'attempt' | 'inputTokens' | 'outputTokens' | 'costUsd'
> & {
  seq: number
  key: string
  at: Date
  /** Null for a call of a release that kept no requests. */
  purpose: ModelCallPurpose | null
  previous: string | null
  request: RequestRow | null
  outcome: Outcome | null
  /** A worker holds its claim. */
  live: boolean
}

type CallFilter = { id?: string; node?: string; after?: number }

export function listCallRows(sql: Sql, runId: string, filter: CallFilter, limit: number): Promise<CallRow[]> {
  const { where, values } = filters([
    ['calls.run_id = ?', runId],
    ['id = ?', filter.id],
    ['calls.node = ?', filter.node],
    ['seq > ?', filter.after],
  ])
  return sql.rows(
    `select id, seq, calls.node, model, purpose, previous, request, outcome, call_key as key, claim as attempt, at,
       input_tokens as "inputTokens", output_tokens as "outputTokens", cost_usd as "costUsd", exists (
         select from journal where key = call_key and claims = claim and state = 'claimed' and lease_until > clock_timestamp()
       ) as live
     from model_calls as calls join ledger on call_key = split_part(id, '.', 1) and claim = split_part(id, '.', 2)::int
     where ${where} order by seq limit $${values.length + 1}`,
    [...values, limit],
  )
}

/** By call id, the events that ended these calls. */
export async function findEndings(sql: Sql, runId: string, calls: CallRow[]): Promise<Map<string, JsonObject>> {
  if (calls.length === 0) return new Map()
  const events = await sql.rows<{ data: JsonObject }>(
    `select data from events where run_id = $1 and type in ('model.called', 'model.failed') and at >= $2`,
    [runId, calls[0]?.at],
  )
  return new Map(events.map(({ data }) => [`${data.step}.${data.attempt}`, data]))
}

/** The run that this one was forked from, if the node, or without one any node, kept its result from there. */
export async function findKeptFrom(sql: Sql, runId: string, node: string | undefined): Promise<string | null> {
  const [source] = await sql.rows<{ id: string }>(
    `select forked_from as id from runs where id = $1 and forked_from is not null and exists (
       select from events where run_id = $1 and type = 'node.reused' and ($2::text is null or node = $2)
     )`,
    [runId, node ?? null],
  )
  return source?.id ?? null
}
