// What the person in a chat may see of a run: the fold of its events. Whatever is not picked out here stays hidden.

import { FileReference } from '../contract/file.js'
import type { RunEvent } from '../contract/run.js'
import type { MessagePart, ToolPart } from '../contract/thread.js'
import type { AssistantMessage } from '../loop/message.js'
import { ASK_USER, BUILTIN_NAMES, HANDOFF_PREFIX } from '../loop/names.js'
import { asText, type Json, type JsonObject } from '../values/json.js'
import type { Speaker } from './speakers.js'

export type Call = ToolPart & { approvalId?: string; step?: Json }
/** An approval that belongs to none of the speakers' calls. It is shown only to one who may decide it. */
type Gate = { type: 'gate'; id: string }
export type ReplyPart = Exclude<MessagePart, ToolPart> | Call | Gate

/** Text that the model is still writing, and that is lost if its call fails. */
export type Draft = { id: string; text: string }
/** The run waited after its first `parts` parts, and went on at `until`. */
type Pause = { parts: number; until?: string }

export type Reply = {
  /** The last event taken in. */
  seq: number
  /** They are only ever added to, and only a call changes. */
  parts: ReplyPart[]
  draft?: Draft
  pauses: Pause[]
  /** The speakers' last answer, shown or not. */
  answer?: string
}

const SPOKEN: Json[] = ['stop', 'tool_calls', 'paused']
const GOES_ON = /^(approval\.(decided|closed)|signal\.received|tool\.|model\.|node\.|run\.(succeeded|failed|cancelled))/

export function emptyReply(): Reply {
  return { seq: 0, parts: [], pauses: [] }
}

function openCalls({ parts }: Reply): Call[] {
  return parts.filter((part): part is Call => part.type === 'tool' && ['running', 'waiting'].includes(part.state))
}

function textId({ step, attempt }: JsonObject): string {
  return `${asText(step ?? '').slice(0, 24)}-${attempt}`
}

function takeTurn(reply: Reply, data: JsonObject, { held }: Speaker): void {
  // A subgraph's result, or one that was reused, shows only in what the model is told next.
  for (const told of (data.input ?? []) as JsonObject[]) {
    const call = openCalls(reply).find(({ id }) => id === told.callId)
    if (call !== undefined) Object.assign(call, told.failed ? { state: 'failed' } : { state: 'done', output: null })
  }
  const { content = '', calls = [] } = (data.output ?? {}) as Partial<AssistantMessage>
  if (!SPOKEN.includes(data.finish ?? null)) return
  if (data.finish === 'stop') reply.answer = content
  if (!held && content.trim() !== '') reply.parts.push({ type: 'text', id: textId(data), text: content })
  for (const { id, name, args } of data.finish === 'tool_calls' ? calls : [])
    if (!name.startsWith(HANDOFF_PREFIX)) reply.parts.push({ type: 'tool', id, name, input: args, state: 'running' })
}

/** Staff write a result in place of a call that they skip, and for one that was cut off and that its tool cannot find. */
function isFromStaff({ skipped, confirmedBy }: JsonObject): boolean {
  return skipped === true || (confirmedBy !== undefined && confirmedBy !== 'reconcile')
}

function takeResult(reply: Reply, call: Call, data: JsonObject): void {
  const { input, output = null } = data
  const file = FileReference.safeParse(output)
  // Built-in tools read skills, notes and workspaces.
  const isInternal = isFromStaff(data) || (BUILTIN_NAMES.includes(call.name) && !file.success)
  Object.assign(call, { state: 'done', input: input ?? call.input, output: isInternal ? null : output })
  if (file.success && !isInternal) reply.parts.push({ type: 'file', id: `${call.id}-file`, file: file.data })
}

function takeToolEvent(reply: Reply, { type, data }: RunEvent): void {
  const call = openCalls(reply).find(({ id, step }) =>
    data.callId === undefined ? step !== undefined && step === data.step : id === data.callId,
  )
  if (call === undefined) return
  if (type === 'tool.started') Object.assign(call, { state: 'running', step: data.step })
  else if (type === 'tool.pending') call.state = 'waiting'
  else if (type === 'tool.called') takeResult(reply, call, data)
  else if (type === 'tool.denied') call.state = 'declined'
  else if (type === 'tool.failed' && data.final === true) call.state = 'failed'
}

function takeApprovalEvent(reply: Reply, { type, data }: RunEvent, speaker?: Speaker): void {
  const approvalId = String(data.approvalId)
  if (type === 'approval.requested') {
    const isAsking = ({ name, input, state }: Call): boolean =>
      name === ASK_USER && state === 'running' && asText((input as JsonObject).question ?? '') === data.title
    const call =
      speaker && openCalls(reply).find((each) => (data.kind === 'question' ? isAsking(each) : each.id === data.callId))
    if (call === undefined) reply.parts.push({ type: 'gate', id: approvalId })
    else Object.assign(call, { state: 'waiting', approvalId })
    return
  }
  const call = openCalls(reply).find((each) => each.approvalId === approvalId)
  if (call === undefined || (type !== 'approval.decided' && type !== 'approval.closed')) return
  if (data.status === 'rejected') call.state = 'declined'
  else if (data.kind !== 'question') call.state = 'running'
  else Object.assign(call, { state: 'done', output: (data.via === 'chat' ? data.value : null) ?? null })
}

export function takeEvent(reply: Reply, event: RunEvent, speakers: Speaker[]): void {
  const { seq, type, node, at, data } = event
  const speaker = speakers.find((each) => each.node === node)
  const pause = reply.pauses.at(-1)
  reply.seq = seq
  if (pause !== undefined && GOES_ON.test(type)) pause.until ??= at
  if (type === 'run.waiting' && (pause === undefined || pause.until !== undefined))
    reply.pauses.push({ parts: reply.parts.length })

  if (type.startsWith('approval.')) takeApprovalEvent(reply, event, speaker)
  else if (type === 'run.failed' || type === 'run.cancelled') reply.draft = undefined
  else if (speaker === undefined) return
  else if (type.startsWith('tool.')) takeToolEvent(reply, event)
  else if (type === 'model.delta' && !speaker.held) {
    const id = textId(data)
    reply.draft = { id, text: (reply.draft?.id === id ? reply.draft.text : '') + data.text }
  } else if (type === 'model.called' || type === 'model.reset' || type.startsWith('node.')) {
    reply.draft = undefined
    if (type === 'model.called' && data.purpose === 'turn') takeTurn(reply, data, speaker)
  }
}

/** For a run that has succeeded. `text` is its output, unless that is no text. */
export function conclude(reply: Reply, runId: string, text: string | undefined): void {
  reply.draft = undefined
  const last = reply.parts.findLast((part) => part.type === 'text')
  if (text?.trim() && text !== last?.text) reply.parts.push({ type: 'text', id: `${runId}-output`, text })
}
