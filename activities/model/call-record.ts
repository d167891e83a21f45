// Gathers what one try sent and got back, for the transaction that ends it.

import type { ModelConfig } from '../../core/contract/model.js'
import type { ModelCallPurpose, ShownReply } from '../../core/contract/model-call.js'
import type { AssistantMessage } from '../../core/loop/message.js'
import type { TurnNotes } from '../../core/requests/changes.js'
import { credentialsIn, withoutCredentials } from '../../core/requests/credentials.js'
import { takeApart } from '../../core/requests/parts.js'
import type { JsonObject } from '../../core/values/json.js'
import type { ModelReply, SentBody } from '../../harness/models/types.js'
import type { Redactor } from '../../harness/redaction/redactor.js'
import type { Claim } from '../../store/journal.js'
import type { Result } from '../../store/model-calls/parts.js'
import { closeModelCall, openModelCall, prepareRequest, type Try } from '../../store/model-calls/record.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import type { Line } from '../../store/transcripts.js'
import type { Envelope, ModelCall } from '../types.js'

/** The transcript that a request was made of: its lines, and the last of them that is stored. */
export type Source = { lines: Line[]; parent: string | null }

type Given = {
  envelope: Envelope
  call: ModelCall
  purpose: ModelCallPurpose
  model: ModelConfig
  exchange: { request: { params?: JsonObject }; source?: Source }
  redactor: Redactor
}

function resultsIn(lines: Line[]): Result[] {
  return lines.flatMap(({ entry, value }) =>
    entry.role === 'tool' && entry.ref !== undefined && entry.shown === undefined ? [{ key: entry.ref, value }] : [],
  )
}

function notesOn(lines: Line[]): TurnNotes {
  const entries = lines.map(({ entry }) => entry)
  const last = entries.findLastIndex(({ role }) => role === 'assistant')
  const reply = entries[last]
  const results = entries.slice(last + 1).filter((entry) => entry.role === 'tool')
  const edited = (reply?.role === 'assistant' ? reply.calls : [])
    .filter(({ id }) => results.some(({ callId, editedArgs }) => callId === id && editedArgs))
    .map(({ id, name }) => ({ callId: id, tool: name }))
  const failed = results.filter((result) => result.failed).map(({ callId }) => callId)
  return {
    summary: lines.findLast(({ entry }) => entry.role === 'summary')?.id,
    ...(edited.length > 0 && { edited }),
    ...(failed.length > 0 && { failed }),
  }
}

function shown({ content, reasoning, calls }: AssistantMessage): ShownReply {
  const asWritten = calls.map(({ id, name, args, raw, problem }) => ({
    id,
    name,
    args: problem ? (raw ?? args) : args,
  }))
  return { text: content, reasoning, calls: asWritten }
}

export class CallRecord {
  private storeRequest?: (transaction: RunTransaction) => Promise<void>
  private reply?: { finish: string; given: ShownReply; isAsRestored: boolean }

  private readonly call: Try
  private openedAt = 0

  constructor(private readonly given: Given) {
    const { site, model } = given.call
    this.call = { id: '', node: site.path, nodeKey: site.key, purpose: given.purpose, model }
  }

  /** In the transaction that claims the call, so that a try whose worker dies is listed too. */
  open(transaction: RunTransaction, { key, number }: Claim): void {
    this.call.id = `${key}.${number}`
    this.openedAt = Date.now()
    openModelCall(transaction, this.call)
  }

  sent({ api, body }: SentBody): void {
    const { envelope, model, redactor, exchange } = this.given
    const { request, source } = exchange
    const lines = source?.lines ?? []
    const isSummary = this.call.purpose === 'compaction'
    const lastReply = lines.findLastIndex(({ entry }) => entry.role === 'assistant')
    const pieces = takeApart(JSON.parse(body))
    // Messages have been redacted already. The other fields may hold what the config put there.
    const credentials = [model.params, request.params].flatMap((each) => credentialsIn(each))
    this.storeRequest = prepareRequest(envelope.runId, this.call, {
      ...pieces,
      fields: pieces.fields.map(([name, text]) => [name, withoutCredentials(text, credentials, redactor.hideSecrets)]),
      api,
      providerModel: model.model,
      bytes: Buffer.byteLength(body),
      notes: isSummary ? {} : notesOn(lines),
      results: resultsIn(isSummary ? lines : lines.slice(lastReply + 1)),
      follows: source?.parent,
    })
  }

  /** `restored` is its message with personal data in place of the placeholders. */
  answered({ message, finish }: ModelReply, restored: AssistantMessage): void {
    const given = shown(message)
    const isAsRestored = JSON.stringify(given) === JSON.stringify(shown(restored))
    this.reply = { finish, given, isAsRestored: isAsRestored && message.calls.every(({ problem }) => !problem) }
  }

  /** Without `error`, the reply has been taken. */
  async store(transaction: RunTransaction, error?: string): Promise<void> {
    const { call, reply } = this
    await this.storeRequest?.(transaction)
    const isInTranscript = call.purpose === 'turn' && error === undefined && reply?.isAsRestored
    closeModelCall(transaction, call.id, {
      durationMs: Date.now() - this.openedAt,
      error,
      finish: reply?.finish,
      reply: isInTranscript ? undefined : reply?.given,
      replayed: this.given.model.recording?.mode === 'replay' || undefined,
    })
  }
}
