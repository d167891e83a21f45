// AG-UI's events. A snapshot replaces all that the client has, which is how a draft is taken back.

import { type Event, EventType, PROTOCOL_VERSION } from '@ag-ui/core'
import { EventEncoder } from '@ag-ui/encoder'
import type { Draft } from '../../../core/chat/reply.js'
import type { ThreadMessage, ToolPart } from '../../../core/contract/thread.js'
import { type Encoder, FAILED } from '../stream.js'
import { agUiMessagesOf, holderOf, interruptsOf, resultOf } from './messages.js'

export type RunIds = { threadId: string; runId: string }

const sse = new EventEncoder()
const events = (list: Event[]): string => list.map((event) => sse.encodeSSE(event)).join('')

function started(ids: RunIds): Event {
  return { type: EventType.RUN_STARTED, ...ids, protocolVersion: PROTOCOL_VERSION }
}

export function refusal(ids: RunIds, code: string, message: string): string {
  return events([started(ids), { type: EventType.RUN_ERROR, code, message }])
}

export function emptyRun(ids: RunIds): string {
  const finished: Event = { type: EventType.RUN_FINISHED, ...ids, outcome: { type: 'success' } }
  return events([started(ids), { type: EventType.MESSAGES_SNAPSHOT, messages: [] }, finished])
}

export class AgUiEncoder implements Encoder {
  /** The ids of the messages that the client has been sent. */
  private readonly sent: Set<string>
  private draft: Draft | undefined

  /** `history` has the followed message as the client is to see it at first. */
  constructor(
    private readonly ids: RunIds,
    private history: ThreadMessage[],
  ) {
    this.sent = new Set(history.flatMap(agUiMessagesOf).map(({ id }) => id))
  }

  start(): string {
    return events([started(this.ids), this.snapshot()])
  }

  update(message: ThreadMessage, draft: Draft | undefined): string {
    const { draft: shown } = this
    const next = [...message.parts.filter((part) => part.type === 'text'), draft].find((each) => each?.id === shown?.id)
    const list = shown === undefined || next?.text.startsWith(shown.text) ? [] : this.retract(shown)
    for (const part of message.parts) {
      if (part.type === 'tool') list.push(...this.call(part))
      if (part.type !== 'text' || !this.isNew(part.id)) continue
      list.push(...this.write(part), { type: EventType.TEXT_MESSAGE_END, messageId: part.id })
      this.draft = undefined
    }
    if (draft !== undefined) list.push(...this.write(draft))
    this.history = this.history.map((each) => (each.id === message.id ? structuredClone(message) : each))
    return events(list)
  }

  finish(message: ThreadMessage): string {
    const { status } = message
    if (status === 'failed')
      return events([this.snapshot(), { type: EventType.RUN_ERROR, code: status, message: FAILED }])
    const outcome =
      status === 'input_required'
        ? { type: 'interrupt' as const, interrupts: interruptsOf(message) }
        : status === 'cancelled'
          ? { type: status }
          : // A call that waits for staff is not the front end's to answer.
            { type: 'success' as const, pendingToolCallIds: [] }
    return events([this.snapshot(), { type: EventType.RUN_FINISHED, ...this.ids, outcome, result: { status } }])
  }

  private snapshot(): Event {
    return { type: EventType.MESSAGES_SNAPSHOT, messages: this.history.flatMap(agUiMessagesOf) }
  }

  private isNew(id: string): boolean {
    return this.sent.size < this.sent.add(id).size
  }

  private retract({ id }: Draft): Event[] {
    this.draft = undefined
    return [{ type: EventType.TEXT_MESSAGE_END, messageId: id }, this.snapshot()]
  }

  private write({ id: messageId, text }: Draft): Event[] {
    const shown = this.draft?.id === messageId ? this.draft : undefined
    const delta = text.slice(shown?.text.length ?? 0)
    const list: Event[] = shown ? [] : [{ type: EventType.TEXT_MESSAGE_START, messageId, role: 'assistant' }]
    this.draft = { id: messageId, text }
    return delta === '' ? list : [...list, { type: EventType.TEXT_MESSAGE_CONTENT, messageId, delta }]
  }

  private call(part: ToolPart): Event[] {
    const { id: toolCallId, name: toolCallName, input } = part
    const list: Event[] = this.isNew(holderOf(part))
      ? [
          { type: EventType.TOOL_CALL_START, toolCallId, toolCallName, parentMessageId: holderOf(part) },
          { type: EventType.TOOL_CALL_ARGS, toolCallId, delta: JSON.stringify(input) },
          { type: EventType.TOOL_CALL_END, toolCallId },
        ]
      : []
    const result = resultOf(part)
    if (result === undefined || !this.isNew(result.id)) return list
    const { id: messageId, content } = result
    return [...list, { type: EventType.TOOL_CALL_RESULT, messageId, toolCallId, content, role: 'tool' }]
  }
}
