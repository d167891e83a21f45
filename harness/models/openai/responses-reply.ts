import type { TokenUsage } from '../../../core/contract/model.js'
import { asText, type JsonObject } from '../../../core/values/json.js'
import type { RawReply, ReplyReader } from '../adapter.js'
import { embeddedError } from '../errors.js'
import { objectIn, objectsIn, textIn } from '../loose.js'
import { usageIn } from './usage.js'

const LAST_EVENT = /^response\.(completed|done|incomplete|failed|cancelled)$/

export class ResponsesReader implements ReplyReader {
  private items: JsonObject[] = []
  private streamedText = ''
  private hasOutput = false
  private finishReason: string | undefined
  private usage: TokenUsage | null = null

  /** A reply of `silentCap` tokens is taken as cut off: llama.cpp calls such a reply completed. */
  constructor(private readonly silentCap: number = Infinity) {}

  get hasFinished(): boolean {
    return this.finishReason !== undefined
  }

  get isComplete(): boolean {
    return this.hasFinished
  }

  read(event: JsonObject): string {
    this.usage = usageIn(event) ?? this.usage
    const type = textIn(event.type)
    const isWholeBody = type === '' && Array.isArray(event.output)
    const response = isWholeBody ? event : objectIn(event.response)
    const error = event.error || response.error || (type === 'error' && event)
    if (error) throw embeddedError(error, this.usage, this.hasOutput)
    this.hasOutput ||= type.startsWith('response.output_')
    if (type === 'response.output_item.done') this.items.push(objectIn(event.item))
    if (type === 'response.output_text.delta') {
      this.streamedText += textIn(event.delta)
      return textIn(event.delta)
    }
    if (!isWholeBody && !LAST_EVENT.test(type)) return ''
    const output = objectsIn(response.output)
    if (output.length > 0) this.items = output
    const status = textIn(response.status) || type.replace('response.', '') || 'completed'
    const isFiltered = objectIn(response.incomplete_details).reason === 'content_filter'
    const isCutOff = status === 'completed' && (this.usage?.outputTokens ?? 0) >= this.silentCap
    this.finishReason = isFiltered ? 'content_filter' : isCutOff ? 'incomplete' : status
    return this.streamedText === '' ? this.reply().text : ''
  }

  reply(): RawReply {
    const ofType = (type: string) => this.items.filter((item) => item.type === type)
    const messages = ofType('message')
    // Commentary before a final answer is not part of the result, and would spoil one that must be JSON.
    const answers = messages.filter((item) => item.phase !== 'commentary')
    const spoken = answers.length > 0 ? answers : messages
    const thoughts = ofType('reasoning').flatMap((item) => [...objectsIn(item.summary), ...objectsIn(item.content)])
    const parts = messages.flatMap((item) => objectsIn(item.content))
    const outline = this.items.flatMap((item) => outlineOf(item, spoken))
    return {
      text: messages.length > 0 ? spoken.map(textOf).join('\n\n') : this.streamedText,
      reasoning: thoughts.map((part) => textIn(part.text)).join('\n\n'),
      refusal: parts.map((part) => textIn(part.refusal)).join(''),
      calls: ofType('function_call').map((item) => ({
        name: textIn(item.name),
        arguments: asText(item.arguments ?? ''),
      })),
      finishReason: this.finishReason,
      usage: this.usage,
      opaque: outline.some((item) => item.type === 'reasoning' || item.phase) ? outline : undefined,
    }
  }
}

function textOf(message: JsonObject): string {
  const parts = objectsIn(message.content).map((part) => textIn(part.text))
  return textIn(message.content) + parts.join('')
}

/** What to resend of an item. The first spoken message stands for all of them, and takes its text from the reply. */
function outlineOf(item: JsonObject, spoken: JsonObject[]): JsonObject[] {
  const pick = (...keys: string[]): JsonObject =>
    Object.fromEntries(Object.entries(item).filter(([key, value]) => keys.includes(key) && value !== null))
  if (item.type === 'function_call') return [pick('type', 'id')]
  if (item.type === 'reasoning') {
    // With nothing stored, a reasoning item that is only an id would not be found.
    const standsAlone = item.encrypted_content || objectsIn(item.content).length > 0
    return standsAlone ? [pick('type', 'id', 'summary', 'content', 'encrypted_content')] : []
  }
  if (item.type !== 'message') return []
  if (!spoken.includes(item)) return [{ ...pick('type', 'id', 'phase'), text: textOf(item) }]
  return item === spoken[0] ? [pick('type', 'id', 'phase')] : []
}
