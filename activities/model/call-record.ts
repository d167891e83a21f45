// Gathers what one try sent and got back, for the transaction that ends it.

import type { ModelConfig } from '../../core/contract/model.js'
import type { ModelCallPurpose, ShownReply } from '../../core/contract/model-call.js'
import type { AssistantMessage, Message } from '../../core/loop/message.js'
import { escapedInJson } from '../../core/redaction/spellings.js'
import type { TurnNotes } from '../../core/requests/changes.js'
import { credentialsIn, withoutCredentials } from '../../core/requests/credentials.js'
import { takeApart } from '../../core/requests/parts.js'
import type { JsonObject } from '../../core/values/json.js'
import { mediaIn } from '../../harness/models/media.js'
import type { ModelReply, SentBody } from '../../harness/models/types.js'
import type { Redactor } from '../../harness/redaction/redactor.js'
import type { Claim } from '../../store/journal.js'
import { type Earlier, readEarlier, type Try } from '../../store/model-calls/earlier.js'
import type { Result } from '../../store/model-calls/parts.js'
import { closeModelCall, type Inherited, openModelCall, prepareRequest } from '../../store/model-calls/record.js'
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
  /** As redaction has left it. */
  request: { messages: Message[]; params?: JsonObject }
  source: Source | undefined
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

/**
 * How much of a body comes from earlier in the thread. An API may join and split messages, so the run's own first one
 * is looked for by its text, from the end. In doubt a message counts as inherited, as it is then deleted sooner.
 */
function inheritedIn(sent: string[], { purpose, request, source }: Given, { authors }: Earlier): Inherited {
  const lines = source?.lines ?? []
  const runs = [...new Set(lines.flatMap(({ id }) => authors.get(id) ?? []))]
  const last = lines.findLastIndex(({ id }) => authors.has(id))
  if (last < 0) return { messages: 0, runs }
  const own = purpose === 'compaction' ? undefined : request.messages[last + 1]
  const text = own && escapedInJson(own.content)
  const at = text === undefined ? -1 : sent.findLastIndex((message) => message.includes(text))
  const mayBeJoined = lines[last]?.entry.role !== 'assistant'
  return { messages: at < 0 ? sent.length : at + Number(mayBeJoined), runs }
}

/** Such as `scan.pdf, page 2`, from what the model was told that it is. */
function pictureName(messages: Message[], base64: string): string {
  const media = messages.flatMap(mediaIn).findLast(({ url }) => url.endsWith(base64))
  return media?.name.replace(/^The file |"/g, '') || 'picture'
}

/** Its error is for whoever awaits it, and is not an unhandled one until then. */
function forLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {})
  return promise
}

function shown({ content, reasoning, calls }: AssistantMessage): ShownReply {
  const asWritten = calls.map(({ id, name, args, raw, problem }) => ({
    id,
    name,
    args: problem ? (raw ?? args) : args,
  }))
  return { text: content, reasoning, calls: asWritten }
}

/** Its statements go out with those that a call makes anyway, so it adds no commit and no wait for Postgres. */
export class CallRecord {
  private earlier?: Promise<Earlier>
  private prepared?: Promise<(transaction: RunTransaction) => Promise<void>>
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
    this.earlier = forLater(readEarlier(transaction, this.call, this.given.source ?? { lines: [], parent: null }))
  }

  sent(body: SentBody): void {
    this.prepared = this.earlier && forLater(this.earlier.then((earlier) => this.prepare(body, earlier)))
  }

  private prepare({ api, body }: SentBody, earlier: Earlier): (transaction: RunTransaction) => Promise<void> {
    const { call, given } = this
    const { envelope, model, redactor, request, source } = given
    const lines = source?.lines ?? []
    const isSummary = call.purpose === 'compaction'
    const lastReply = lines.findLastIndex(({ entry }) => entry.role === 'assistant')
    const pieces = takeApart(JSON.parse(body))
    // Messages have been redacted already. The other fields may hold what the config put there.
    const credentials = [model.params, request.params].flatMap((each) => credentialsIn(each))
    return prepareRequest({ id: call.id, runId: envelope.runId }, earlier, {
      ...pieces,
      fields: pieces.fields.map(([name, text]) => [name, withoutCredentials(text, credentials, redactor.hideSecrets)]),
      api,
      providerModel: model.model,
      bytes: Buffer.byteLength(body),
      notes: isSummary ? {} : notesOn(lines),
      results: resultsIn(isSummary ? lines : lines.slice(lastReply + 1)),
      nameOf: (base64) => pictureName(request.messages, base64),
      inherited: inheritedIn(pieces.messages, given, earlier),
    })
  }

  /** `restored` is its message with personal data in place of the placeholders. */
  answered({ message, finish }: ModelReply, restored: AssistantMessage): void {
    const given = shown(message)
    const isAsRestored = JSON.stringify(given) === JSON.stringify(shown(restored))
    this.reply = { finish, given, isAsRestored: isAsRestored && message.calls.every(({ problem }) => !problem) }
  }

  /** It looks up the request's new files, so it is to be started together with the transaction's other reads. */
  async storeRequest(transaction: RunTransaction): Promise<void> {
    await (await this.prepared)?.(transaction)
  }

  /** Without `error`, the reply has been taken. */
  close(transaction: RunTransaction, error?: string): void {
    const { call, reply } = this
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
