// Stores what a model was sent, in the transactions that claim and end its call.

import type { ModelCallPurpose, ShownReply } from '../../core/contract/model-call.js'
import type { TurnNotes } from '../../core/requests/changes.js'
import { type Difference, differenceFrom, type PartId, partId, partsOf } from '../../core/requests/difference.js'
import type { Marker, Pieces } from '../../core/requests/parts.js'
import { json } from '../database.js'
import type { RunTransaction } from '../run-transaction.js'
import { digestOf, type Result, storeParts } from './parts.js'

/** A field of this length costs less in each call's row than a reference to it would. */
const SHORT_FIELD = 80

export type Try = { id: string; node: string; nodeKey: string; purpose: ModelCallPurpose; model: string }

/** A field is its JSON, or the part that holds it. */
export type RequestRow = {
  api: string
  providerModel: string
  bytes: number
  conversation: string
  fields: [name: string, value: string | { part: PartId }][]
  markers: Marker[]
  notes: TurnNotes
}

/** `reply` is left out where the transcript has the same. */
export type Outcome = {
  durationMs: number
  finish?: string
  error?: string
  reply?: ShownReply
  replayed?: true
}

/** `follows` is the transcript's line that the request goes on from, and `results` are those that it may be the first to hold. */
export type Sent = Omit<RequestRow, 'fields'> & Pieces & { follows?: string | null; results: Result[] }

export function openModelCall({ sql, run }: RunTransaction, { id, node, nodeKey, purpose, model }: Try): void {
  sql.write('insert into model_calls (id, run_id, node, node_key, purpose, model) values ($1, $2, $3, $4, $5, $6)', [
    id,
    run.id,
    node,
    nodeKey,
    purpose,
    model,
  ])
}

const latest = (condition: string): string => `select id, run_id from searched, lateral (
    select id, run_id from model_calls where run_id = searched.run and node_key = $2 and purpose = $3 and id <> $6
      and kept is not null and ${condition} order by seq desc limit 1
  ) as found order by run_id = $1 desc limit 1`

/**
 * The node's call before, and the differences that make up the base. The base is the last request to the same model,
 * since a fallback's may have another form. A run's first turn looks in the run that its transcript goes on from.
 */
const EARLIER = `with recursive lines as (
    select parent, run_id from transcripts where id = $5 and not exists (
      select from model_calls where run_id = $1 and node_key = $2 and purpose = $3 and model = $4 and kept is not null
    )
    union all
    select earlier.parent, earlier.run_id from lines,
      lateral (select parent, run_id from transcripts where id = lines.parent offset 0) as earlier where lines.run_id = $1
  ), searched as (select run_id as run from lines union select $1),
  previous as (${latest('true')}), alike as (${latest('model = $4')}),
  chain as (
    select id, base, kept, parts, true as "isBase" from model_calls
    where id = coalesce((select id from alike), (select id from previous))
    union all
    select earlier.*, false from chain,
      lateral (select id, base, kept, parts from model_calls where id = chain.base offset 0) as earlier where chain.kept > 0
  ) select *, (select id from previous) as previous from chain`

type Link = Difference & { id: string; isBase: boolean; previous: string }

/** Does the hashing now, and gives what is left to do under the run's lock. */
export function prepareRequest(runId: string, call: Try, sent: Sent): (transaction: RunTransaction) => Promise<void> {
  const { fields, messages, follows = null, results, ...rest } = sent
  const digests = messages.map(digestOf)
  // Each run has its own instructions and tools, which would otherwise go with the first run of its thread.
  const texts = new Map<PartId, string>()
  const request: RequestRow = {
    ...rest,
    fields: fields.map(([name, text]) => {
      if (text.length <= SHORT_FIELD) return [name, text]
      const part = partId(digestOf(text), runId)
      texts.set(part, text)
      return [name, { part }]
    }),
  }
  // A reflection is a turn with a question at its end.
  const purpose = call.purpose === 'reflection' ? 'turn' : call.purpose
  const { id } = call

  return async (transaction) => {
    const { sql } = transaction
    const chain = await sql.rows<Link>(EARLIER, [runId, call.nodeKey, purpose, call.model, follows, id])
    const { id: base = null, previous = null } = chain.find(({ isBase }) => isBase) ?? {}
    const earlier = partsOf(base, new Map(chain.map((link) => [link.id, link])))
    const { kept, parts } = differenceFrom(earlier, digests, runId)
    const stored = new Set(earlier)
    const added = parts.map((part, index) => [part, messages[kept + index] ?? ''] as const)
    await storeParts(transaction, new Map([...texts, ...added.filter(([part]) => !stored.has(part))]), results)
    sql.write(
      'update model_calls set previous = $2, base = $3, kept = $4, parts = $5, request = $6 where id = $1 and kept is null',
      [id, previous, base, kept, parts, json(request)],
    )
  }
}

export function closeModelCall({ sql }: RunTransaction, id: string, outcome: Outcome): void {
  sql.write('update model_calls set outcome = $2 where id = $1', [id, json(outcome)])
}
