import type { TokenUsage } from '../../../core/contract/model.js'
import { isJsonObject, type Json, type JsonObject } from '../../../core/values/json.js'
import type { RawReply, ReplyReader } from '../adapter.js'
import { embeddedError } from '../errors.js'
import { objectIn, objectsIn, textIn } from '../loose.js'
import { addFragment, type ChatCall, readCall } from './chat-calls.js'
import { usageIn } from './usage.js'

export class ChatReader implements ReplyReader {
  /** Usage comes after the finish reason, so only the end of the stream tells. */
  readonly isComplete = false
  private text = ''
  private reasoning = ''
  private refusal = ''
  private finishReason: string | undefined
  private usage: TokenUsage | null = null
  private readonly calls: ChatCall[] = []
  private readonly toResend: JsonObject = {}

  get hasFinished(): boolean {
    return this.finishReason !== undefined
  }

  read(event: JsonObject): string {
    this.usage = usageIn(event) ?? this.usage
    const choice = objectsIn(event.choices).find(({ index }) => !index) ?? {}
    const error = event.error || choice.error || (event.object === 'error' && event)
    if (error) throw embeddedError(error, this.usage, this.hasOutput())
    this.finishReason = textIn(choice.finish_reason) || this.finishReason
    // A closing chunk may repeat as `message` what the deltas have said.
    if (isJsonObject(choice.message) && !this.hasOutput() && Object.keys(objectIn(choice.delta)).length === 0) {
      this.calls.push(...callEntries(choice.message).map(readCall))
      if (!choice.delta && event.object !== 'chat.completion.chunk') this.finishReason ??= 'stop'
      return this.readContent(choice.message)
    }
    const delta = objectIn(choice.delta)
    for (const fragment of callEntries(delta)) addFragment(this.calls, fragment)
    return this.readContent(delta)
  }

  reply(): RawReply {
    const calls = this.calls.filter((call) => call.name !== '' || call.arguments !== '')
    const extras = calls.map((call) => call.opaque)
    const hasOpaque = [this.toResend, ...extras].some((fields) => Object.keys(fields).length > 0)
    const { text, reasoning, refusal, finishReason, usage } = this
    const opaque = hasOpaque ? { message: this.toResend, calls: extras } : undefined
    return { text, reasoning, refusal, finishReason, usage, calls, opaque }
  }

  private hasOutput(): boolean {
    return this.text !== '' || this.reasoning !== '' || this.calls.length > 0
  }

  private readContent(message: JsonObject): string {
    let text = textIn(message.content)
    for (const part of objectsIn(message.content)) {
      if (part.type === 'refusal') this.refusal += textIn(part.refusal)
      else if (part.type === 'thinking' || part.type === 'reasoning')
        this.reasoning += flatten(part.thinking ?? part.text)
      else text += textIn(part.text)
    }
    this.text += text
    this.refusal += textIn(message.refusal)
    this.reasoning += textIn(message.reasoning_content) || flatten(message.reasoning)
    if (typeof message.reasoning_content === 'string') {
      this.toResend.reasoning_content = textIn(this.toResend.reasoning_content) + message.reasoning_content
    }
    if (message.extra_content) this.toResend.extra_content = message.extra_content
    for (const detail of objectsIn(message.reasoning_details)) this.addReasoningDetail(detail)
    return text
  }

  /** A signature covers a whole block of reasoning, so the pieces of a block are put together again. */
  private addReasoningDetail(detail: JsonObject): void {
    const details = objectsIn(this.toResend.reasoning_details)
    const last = details.at(-1)
    const field = detail.type === 'reasoning.summary' ? 'summary' : 'text'
    if (last && last.type === detail.type && last.index === detail.index && detail.type !== 'reasoning.encrypted') {
      Object.assign(last, detail, { [field]: textIn(last[field]) + textIn(detail[field]) })
    } else details.push(detail)
    this.toResend.reasoning_details = details
  }
}

function callEntries(message: JsonObject): JsonObject[] {
  const entries = objectsIn(message.tool_calls)
  return entries.length > 0 ? entries : objectsIn(message.function_call)
}

function flatten(value: Json | undefined): string {
  return (
    textIn(value) ||
    objectsIn(value)
      .map((part) => textIn(part.text))
      .join('')
  )
}
