import { type AssistantMessage, isMedia, type Message, type Part } from '../../core/loop/message.js'
import { escapedInJson } from '../../core/redaction/spellings.js'
import { isJsonObject, type Json, type JsonObject } from '../../core/values/json.js'
import type { ModelRequest } from '../models/types.js'
import { conceal, type Found, type Redactor } from './redactor.js'

type Redacted<Request> = { request: Request; restore(reply: AssistantMessage): AssistantMessage }
type Change = (text: string) => string

function inJson(value: Json, change: Change): Json {
  if (typeof value === 'string') return change(value)
  if (Array.isArray(value)) return value.map((item) => inJson(item, change))
  if (!isJsonObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [change(key), inJson(inner, change)]))
}

function inPart(part: Part, change: Change): Part {
  return isMedia(part) ? { ...part, name: change(part.name) } : { ...part, text: change(part.text) }
}

function inMessage(message: Message, change: Change): Message {
  const content = change(message.content)
  if (message.role !== 'assistant')
    return { ...message, content, parts: message.parts?.map((part) => inPart(part, change)) }
  const calls = message.calls.map((call) => ({ ...call, args: inJson(call.args, change) as JsonObject }))
  return { ...message, content, calls }
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}

function restoreReply({ restore }: Redactor, reply: AssistantMessage, found: Found): AssistantMessage {
  // In JSON, an original with a quote or a line break has to go back escaped.
  const forContent = isJson(reply.content)
    ? Object.fromEntries(Object.entries(found).map(([placeholder, original]) => [placeholder, escapedInJson(original)]))
    : found
  return {
    ...reply,
    content: restore(reply.content, forContent) as string,
    calls: reply.calls.map((call) => ({ ...call, args: restore(call.args, found) as JsonObject })),
  }
}

/**
 * Redacts a request, and puts personal data back into its reply. Every request holds all that the model knows,
 * so transcripts keep the real values and no table of placeholders is needed.
 */
export function redactExchange<Request extends Pick<ModelRequest, 'instructions' | 'messages' | 'tools'>>(
  redactor: Redactor,
  request: Request,
  personal: boolean,
): Redacted<Request> {
  const found: Found = {}
  const redact: Change = (text) => {
    const redacted = redactor.redact(text, { personal })
    Object.assign(found, redacted.found)
    return redacted.text
  }
  const instructions = request.instructions && redact(request.instructions)
  // An MCP server may write anything into its descriptions.
  const tools = request.tools.map((tool) => ({ ...tool, description: redact(tool.description) }))
  const redacted = request.messages.map((message) => inMessage(message, redact))

  // A model may have put a placeholder where no detector knows the original. Elsewhere only escaping can hide one.
  const escapable = Object.fromEntries(Object.entries(found).filter(([, value]) => escapedInJson(value) !== value))
  const messages = redacted.map((message) =>
    inMessage(message, (text) => conceal(text, message.role === 'assistant' ? found : escapable)),
  )
  return {
    request: { ...request, instructions, tools, messages },
    restore: (reply) => restoreReply(redactor, reply, found),
  }
}
