import { isJsonObject, type Json, type JsonObject } from '../../core/json.js'
import type { AssistantMessage, Message } from '../../core/loop/message.js'
import type { ModelRequest } from '../models/types.js'
import type { Found, Redactor } from './redactor.js'

export type Redacted<Request> = { request: Request; restore(reply: AssistantMessage): AssistantMessage }

/**
 * Redacts a request, and puts personal data back into its reply. Every request holds all that the model knows,
 * so transcripts keep the real values and no table of placeholders is needed.
 */
export function redactExchange<Request extends Pick<ModelRequest, 'instructions' | 'messages'>>(
  redactor: Redactor,
  request: Request,
  personal: boolean,
): Redacted<Request> {
  const found: Found = {}
  const inText = (text: string): string => {
    const redacted = redactor.redact(text, { personal })
    Object.assign(found, redacted.found)
    return redacted.text
  }
  const inJson = (value: Json): Json => {
    if (typeof value === 'string') return inText(value)
    if (Array.isArray(value)) return value.map(inJson)
    return isJsonObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [inText(key), inJson(inner)]))
      : value
  }
  const inMessage = (message: Message): Message => {
    const content = inText(message.content)
    if (message.role !== 'assistant') return { ...message, content }
    return {
      ...message,
      content,
      calls: message.calls.map((call) => ({ ...call, args: inJson(call.args) as JsonObject })),
    }
  }

  const instructions = request.instructions === undefined ? undefined : inText(request.instructions)
  return {
    request: { ...request, instructions, messages: request.messages.map(inMessage) },
    restore: (reply) => ({
      ...reply,
      content: redactor.restore(reply.content, found) as string,
      calls: reply.calls.map((call) => ({ ...call, args: redactor.restore(call.args, found) as JsonObject })),
    }),
  }
}
