import {
  MODEL_CALL_PURPOSES,
  type ModelCall,
  type RequestChanges,
  type SentRequest,
} from '../../core/contract/model-call.js'
import { changesBetween, NO_REQUEST, type Noted } from '../../core/requests/changes.js'
import { fileMark, putTogether } from '../../core/requests/parts.js'
import { readRequest } from '../../core/requests/read-request.js'
import type { JsonObject } from '../../core/values/json.js'
import type { Sql } from '../../store/database.js'
import { findFiles } from '../../store/files.js'
import { type CallRow, findEndings } from '../../store/model-calls/list.js'
import type { Outcome } from '../../store/model-calls/record.js'
import { readRequests, type StoredRequest } from '../../store/model-calls/requests.js'
import type { RunHeader } from '../../store/run-transaction.js'
import { entriesOfCalls } from '../../store/transcripts.js'
import { attachedIds, changesIn, replyIn, verdictIn } from './from-transcript.js'

function sourceOf({ purpose, request, outcome }: CallRow): ModelCall['source'] {
  if (purpose === null) return 'earlier_release'
  if (outcome === null) return null
  if (request === null) return outcome.replayed ? 'recording' : 'unsent'
  return request.api === 'languageModel' ? 'languageModel' : 'wire'
}

function statusOf({ live }: CallRow, outcome: Outcome | undefined): ModelCall['status'] {
  if (outcome === undefined) return live ? 'running' : 'lost'
  return outcome.error === undefined ? 'answered' : 'failed'
}

function outcomeIn(event: JsonObject | undefined): Outcome | undefined {
  if (event === undefined) return undefined
  const { durationMs, finish, error } = event as Outcome
  return { durationMs, finish, error, reply: verdictIn(event) ?? undefined }
}

function changesOf(request: StoredRequest, earlier: StoredRequest | undefined): RequestChanges {
  const read = (stored: StoredRequest): Noted => ({ ...readRequest(stored), notes: stored.notes })
  const since = earlier ? { runId: earlier.runId, id: earlier.id, model: earlier.model } : null
  return { since, ...changesBetween(earlier ? read(earlier) : NO_REQUEST, read(request)) }
}

export function showRequest(request: StoredRequest): SentRequest {
  return { ...readRequest(request), body: JSON.parse(putTogether(request, fileMark)) }
}

type Shown = { calls: ModelCall[]; requests: Map<string, StoredRequest> }

export async function showCalls(sql: Sql, run: RunHeader, rows: CallRow[]): Promise<Shown> {
  const withoutRequest = rows.filter((row) => row.purpose === null || row.outcome?.replayed)
  const [requests, events, lines] = await Promise.all([
    readRequests(
      sql,
      rows.flatMap(({ id, previous }) => [id, previous ?? id]),
    ),
    findEndings(sql, run.id, withoutRequest),
    entriesOfCalls(
      sql,
      rows.map(({ key }) => key),
    ),
  ])
  const replies = [...lines.values()].flatMap((each) => replyIn(each) ?? [])
  const known = {
    tools: new Map(replies.flatMap(({ calls }) => calls.map(({ id, name }) => [id ?? '', name]))),
    files: await findFiles(sql, run, attachedIds(withoutRequest.flatMap(({ key }) => lines.get(key) ?? []))),
  }

  const calls = rows.map((row): ModelCall => {
    const { id, node, model, attempt, inputTokens, outputTokens, costUsd } = row
    const [request, event] = [requests.get(id), events.get(id)]
    const outcome = row.outcome ?? outcomeIn(event)
    const status = statusOf(row, outcome)
    // All tries of a call have one key, and the lines are those of the try that was answered.
    const own = (status === 'answered' && lines.get(row.key)) || []
    const inTranscript = withoutRequest.includes(row) && own.length > 0 ? changesIn(own, event, known) : null
    return {
      id,
      node,
      purpose: row.purpose ?? MODEL_CALL_PURPOSES.find((purpose) => purpose === event?.purpose) ?? null,
      model,
      attempt,
      at: row.at.toISOString(),
      status,
      source: sourceOf(row),
      api: row.request?.api ?? null,
      providerModel: row.request?.providerModel ?? null,
      bytes: row.request?.bytes ?? null,
      durationMs: outcome?.durationMs ?? null,
      inputTokens,
      outputTokens,
      costUsd,
      finish: outcome?.finish ?? null,
      error: outcome?.error ?? null,
      reply: outcome?.reply ?? replyIn(own),
      changes: request ? changesOf(request, requests.get(row.previous ?? '')) : inTranscript,
    }
  })
  return { calls, requests }
}
