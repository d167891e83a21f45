// A run as the messages of a conversation, for one reader.

import type { Approval } from '../contract/approval.js'
import { FileReference } from '../contract/file.js'
import { hasEnded, type RunStatus } from '../contract/run.js'
import type { ChatRequest, MessagePart, MessageStatus, ThreadMessage, ToolPart } from '../contract/thread.js'
import type { ApprovalWithRun, Decider } from '../gate/viewer.js'
import { ASK_USER } from '../loop/names.js'
import { asText, isJsonObject, type Json, type JsonObject } from '../values/json.js'
import { asksForValue, asksTheChat, awaitsInChat, wasDecidedInChat } from './audience.js'
import type { Call, Reply, ReplyPart } from './reply.js'

/** One message of the user's, and the run that answers it. `nextAt` are the times of the thread's later ones. */
export type Exchange = {
  id: string
  status: RunStatus
  input: Json
  metadata: JsonObject
  createdAt: string
  nextAt: string[]
}
export type Reading = { run: Exchange; reply: Reply; approvals: ApprovalWithRun[]; reader: Decider }

const STATE_OF_GATE: Record<Approval['status'], ToolPart['state']> = {
  pending: 'waiting',
  approved: 'done',
  answered: 'done',
  rejected: 'declined',
  expired: 'failed',
  superseded: 'failed',
  cancelled: 'failed',
}

export function textOfInput(input: Json): string {
  return isJsonObject(input) && typeof input.message === 'string' ? input.message : asText(input)
}

export function userMessage({ id: runId, input, metadata, createdAt }: Exchange): ThreadMessage {
  const id = typeof metadata.messageId === 'string' ? metadata.messageId : `${runId}-input`
  const files = isJsonObject(input) && Array.isArray(input.files) ? input.files : []
  const parts = files.flatMap((each, index): MessagePart[] => {
    const { data: file } = FileReference.safeParse(each)
    return file === undefined ? [] : [{ type: 'file', id: `${id}-${index}`, file }]
  })
  const text = textOfInput(input)
  if (text !== '') parts.push({ type: 'text', id, text })
  return { id, runId, role: 'user', status: 'done', parts, createdAt }
}

function requestOf(approval: Approval): ChatRequest {
  const { id, title, show, schema, expiresAt } = approval
  const about = { id, title, show, expiresAt }
  return asksForValue(approval) ? { ...about, asks: 'answer', schema } : { ...about, asks: 'approval', schema: null }
}

function callOfGate({ id, kind, status, title, show, tool, args, decisions }: Approval): Call {
  const state = STATE_OF_GATE[status]
  const last = decisions.at(-1)
  const output = state === 'done' ? { output: (last?.via === 'chat' ? last.value : null) ?? null } : {}
  const input = kind === 'question' ? { question: title } : (args ?? { title, show })
  return { type: 'tool', id, name: tool ?? (kind === 'question' ? ASK_USER : 'review'), input, state, ...output }
}

function present(part: ReplyPart, { run, approvals, reader }: Reading): MessagePart[] {
  if (part.type === 'text' || part.type === 'file') return [part]
  const sighting = approvals.find(({ approval }) => approval.id === (part.type === 'gate' ? part.id : part.approvalId))
  const request = sighting && awaitsInChat(sighting, reader) ? requestOf(sighting.approval) : undefined
  if (part.type === 'gate') {
    const isTheirs = sighting && (request || asksTheChat(sighting.approval) || wasDecidedInChat(sighting.approval))
    return isTheirs ? [{ ...callOfGate(sighting.approval), request }] : []
  }
  const { approvalId, step, ...call } = part
  const isOpen = call.state === 'running' || call.state === 'waiting'
  if (isOpen && hasEnded(run.status)) return [{ ...call, state: 'failed' }]
  // A person is shown the arguments that would run, which a schema's defaults or an edit may have changed.
  return [isOpen && request ? { ...call, input: sighting?.approval.args ?? call.input, request } : call]
}

export function requestsIn(parts: MessagePart[]): (ToolPart & { request: ChatRequest })[] {
  return parts.flatMap((part) => (part.type === 'tool' && part.request ? [{ ...part, request: part.request }] : []))
}

/** Where one of a reply's messages begins. */
export type Section = { id: string; from: number; createdAt: string }

/** What follows a wait is a message of its own if the user has written since, so that it appears where they are. */
export function sectionsOf({ run, reply }: Reading): [Section, ...Section[]] {
  const sections: [Section, ...Section[]] = [{ id: run.id, from: 0, createdAt: run.createdAt }]
  for (const { parts, until } of reply.pauses) {
    const since = sections.at(-1)?.createdAt ?? ''
    if (until !== undefined && run.nextAt.some((at) => since <= at && at < until))
      sections.push({ id: `${run.id}_${sections.length}`, from: parts, createdAt: until })
  }
  return sections
}

export function lastSection(reading: Reading): Section {
  const [first, ...later] = sectionsOf(reading)
  return later.at(-1) ?? first
}

export function runIdOf(replyId: string): string {
  return replyId.replace(/_\d+$/, '')
}

/** The reply from a section's start up to the part `to`, or else to its end. */
export function replyMessage(reading: Reading, { id, from, createdAt }: Section, to?: number): ThreadMessage {
  const { run, reply } = reading
  const parts = reply.parts.slice(from, to).flatMap((part) => present(part, reading))
  const ofRun: MessageStatus =
    run.status === 'succeeded' ? 'done' : run.status === 'queued' || run.status === 'paused' ? 'running' : run.status
  const status = requestsIn(parts).length > 0 ? 'input_required' : to === undefined ? ofRun : 'done'
  return { id, runId: run.id, role: 'assistant', status, parts, createdAt }
}

export function replyMessages(reading: Reading): ThreadMessage[] {
  return sectionsOf(reading).map((section, index, all) => replyMessage(reading, section, all[index + 1]?.from))
}

/** In the order in which they were written. */
export function messagesOf(readings: Reading[]): ThreadMessage[] {
  return readings
    .flatMap((reading) => [userMessage(reading.run), ...replyMessages(reading)])
    .toSorted((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt))
}
