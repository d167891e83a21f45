// The AI SDK's UI message stream. Its version 6 cannot take text back, so there a draft is a data part, which can be
// replaced, and becomes text once it stands. Version 7 has `reset-step`.

import type { UIMessageChunk } from 'ai'
import type { Draft } from '../../../core/chat/reply.js'
import type { MessagePart, ThreadMessage, ToolPart } from '../../../core/contract/thread.js'
import { fileUrl } from '../attachments.js'
import { type Encoder, FAILED } from '../stream.js'
import { toolPartOf } from './messages.js'

type Chunk = UIMessageChunk | { type: 'reset-step' }

/** A data part is sent whole each time. Waiting until it has grown by this much keeps a long reply's traffic linear. */
const DRAFT_GROWTH = 1.02

/** What the client has of a message that it continues. */
export type Shown = { calls: string[]; texts: number; files: number }

const events = (chunks: Chunk[]): string => chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('')

export class UiMessageEncoder implements Encoder {
  private readonly calls: Map<string, string>
  private readonly counts: { text: number; file: number }
  private draft: Draft | undefined
  private inStep = false

  constructor(
    private readonly messageId: string,
    private readonly resetsSteps: boolean,
    { calls, texts, files }: Shown = { calls: [], texts: 0, files: 0 },
  ) {
    this.calls = new Map(calls.map((id) => [id, '']))
    this.counts = { text: texts, file: files }
  }

  start(): string {
    return events([{ type: 'start', messageId: this.messageId, messageMetadata: { status: 'running' } }])
  }

  update({ parts }: ThreadMessage, draft: Draft | undefined): string {
    const passed = { text: 0, file: 0 }
    const lastText = parts.findLastIndex(({ type }) => type === 'text')
    const chunks = parts.flatMap((part, index) => {
      if (part.type === 'tool') return this.call(part, index > lastText)
      if (++passed[part.type] <= this.counts[part.type]) return []
      this.counts[part.type]++
      return this.add(part)
    })
    return events([...chunks, ...this.write(draft)])
  }

  finish({ status }: ThreadMessage): string {
    const messageMetadata = { status }
    const finishReason = status === 'done' ? 'stop' : status === 'cancelled' ? 'other' : 'tool-calls'
    const ending: Chunk[] =
      status === 'failed'
        ? [
            { type: 'message-metadata', messageMetadata },
            { type: 'error', errorText: FAILED },
          ]
        : [{ type: 'finish', finishReason, messageMetadata }]
    return `${events([...this.endStep(), ...ending])}data: [DONE]\n\n`
  }

  private endStep(): Chunk[] {
    return this.inStep ? [{ type: 'finish-step' }] : []
  }

  private startText(id: string): Chunk[] {
    const chunks: Chunk[] = [...this.endStep(), { type: 'start-step' }, { type: 'text-start', id }]
    this.inStep = true
    return chunks
  }

  private retract(): Chunk[] {
    const { draft } = this
    this.draft = undefined
    if (draft === undefined) return []
    return [this.resetsSteps ? { type: 'reset-step' } : { type: 'data-draft', id: draft.id, data: { text: '' } }]
  }

  private stream({ id, text }: Draft): Chunk[] {
    const shown = this.resetsSteps && this.draft?.id === id && text.startsWith(this.draft.text) ? this.draft : undefined
    const opening = shown === undefined ? [...this.retract(), ...this.startText(id)] : []
    const delta = text.slice(shown?.text.length ?? 0)
    return delta === '' ? opening : [...opening, { type: 'text-delta', id, delta }]
  }

  private write(draft: Draft | undefined): Chunk[] {
    if (draft === undefined) return this.retract()
    const isSame = this.draft?.id === draft.id
    if (!this.resetsSteps && isSame && draft.text.length < (this.draft?.text.length ?? 0) * DRAFT_GROWTH) return []
    const chunks: Chunk[] = this.resetsSteps
      ? this.stream(draft)
      : [...(isSame ? [] : this.retract()), { type: 'data-draft', id: draft.id, data: { text: draft.text } }]
    this.draft = draft
    return chunks
  }

  private add(part: Exclude<MessagePart, ToolPart>): Chunk[] {
    if (part.type === 'file')
      return [...this.retract(), { type: 'file', url: fileUrl(part.file), mediaType: part.file.type }]
    const chunks = this.stream(part)
    this.draft = undefined
    return [...chunks, { type: 'text-end', id: part.id }]
  }

  /** A client looks for the call of an input chunk only in its last step, and would otherwise show it twice. */
  private call(part: ToolPart, isInLastStep: boolean): Chunk[] {
    const shown = toolPartOf(part)
    const [before, now] = [this.calls.get(part.id), `${shown.state} ${part.request?.id}`]
    if (before === now) return []
    this.calls.set(part.id, now)
    const { toolCallId, toolName, input, providerExecuted, title, toolMetadata } = shown
    const call = { toolCallId, providerExecuted, dynamic: true }
    const chunks: Chunk[] = []
    if (before === undefined || isInLastStep)
      chunks.push(...this.retract(), { type: 'tool-input-available', ...call, toolName, input, title, toolMetadata })
    if (shown.state === 'approval-requested')
      chunks.push({ type: 'tool-approval-request', toolCallId, approvalId: shown.approval.id })
    if (shown.state === 'output-available')
      chunks.push({ type: 'tool-output-available', ...call, output: shown.output })
    if (shown.state === 'output-error') chunks.push({ type: 'tool-output-error', ...call, errorText: shown.errorText })
    if (shown.state === 'output-denied') chunks.push({ type: 'tool-output-denied', toolCallId })
    return chunks
  }
}
