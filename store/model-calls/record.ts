// Stores what a model was sent, in the transactions that claim and end its call.

import type { ShownReply } from '../../core/contract/model-call.js'
import type { TurnNotes } from '../../core/requests/changes.js'
import { differenceFrom, type PartId, partId } from '../../core/requests/difference.js'
import type { Marker, Pieces } from '../../core/requests/parts.js'
import { json } from '../database.js'
import type { RunTransaction } from '../run-transaction.js'
import type { Earlier, Try } from './earlier.js'
import { type Contents, digestOf, type NewPart, storeParts } from './parts.js'

/** A field of this length costs less in each call's row than a reference to it would. */
const SHORT_FIELD = 80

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

/** The first `messages` of a request repeat what these earlier runs of the thread have said, oldest first. */
export type Inherited = { messages: number; runs: string[] }

type Sent = Omit<RequestRow, 'fields'> & Pieces & Contents & { inherited: Inherited }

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

/** The runs that a request's new messages may repeat. If it only adds to its base, that has what came before. */
function runsRepeated({ runs }: Inherited, { base, parts }: Earlier, kept: number, runId: string): string[] {
  if (base === undefined || kept < parts.length) return runs
  return base.runId === runId ? [] : runs.slice(Math.max(0, runs.indexOf(base.runId)))
}

/** Does the hashing now, and gives what is left to do under the run's lock. */
export function prepareRequest(
  { id, runId }: { id: string; runId: string },
  earlier: Earlier,
  { fields, messages, results, nameOf, inherited, ...rest }: Sent,
): (transaction: RunTransaction) => Promise<void> {
  // Each run has its own instructions and tools, which would otherwise go with the first run of its thread.
  const added = new Map<PartId, NewPart>()
  const request: RequestRow = {
    ...rest,
    fields: fields.map(([name, text]) => {
      if (text.length <= SHORT_FIELD) return [name, text]
      const part = partId(digestOf(text), runId)
      added.set(part, { text, repeats: [] })
      return [name, { part }]
    }),
  }
  const { kept, parts } = differenceFrom(earlier.parts, messages.map(digestOf), runId)
  const stored = new Set(earlier.parts)
  const repeats = runsRepeated(inherited, earlier, kept, runId)
  for (const [offset, part] of parts.entries()) {
    const index = kept + offset
    if (stored.has(part) || added.has(part)) continue
    added.set(part, { text: messages[index] ?? '', repeats: index < inherited.messages ? repeats : [] })
  }

  return async (transaction) => {
    await storeParts(transaction, added, { results, nameOf })
    transaction.sql.write(
      'update model_calls set previous = $2, base = $3, kept = $4, parts = $5, request = $6 where id = $1',
      [id, earlier.previous, earlier.base?.id, kept, parts, json(request)],
    )
  }
}

export function closeModelCall({ sql }: RunTransaction, id: string, outcome: Outcome): void {
  sql.write('update model_calls set outcome = $2 where id = $1', [id, json(outcome)])
}
