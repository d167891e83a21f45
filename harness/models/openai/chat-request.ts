import type { AssistantMessage, Message, Part } from '../../../core/loop/message.js'
import type { JsonObject } from '../../../core/values/json.js'
import type { AdapterCall } from '../adapter.js'
import { objectIn, objectsIn } from '../loose.js'
import { PDF_NAME } from '../media.js'
import { OUTPUT_CAP_FIELDS, withParams } from '../params.js'
import { portableSchema } from '../portable-schema.js'
import { isOpenAi, opaqueFor } from '../provider.js'
import { instructionsOf, type OutputFormat, outputFormat } from '../schemas.js'

/** Gemini takes this in place of the signature of a call that another model made. */
const FOREIGN_CALL = { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } }

export function chatRequest(call: AdapterCall): JsonObject {
  const { model, provider, request, names, outputCap } = call
  const instructions = instructionsOf(request)
  const format = outputFormat(model, provider, request)
  const tools = request.tools.map(({ name, description, input }) => ({
    type: 'function',
    function: { name: names.onWire(name), description, parameters: portableSchema(input) },
  }))
  return withParams({ stream_options: { include_usage: true } }, call.params, {
    ...(outputCap !== undefined && { [capName(call)]: outputCap }),
    model: model.model,
    stream: true,
    messages: [
      ...(instructions ? [{ role: 'system', content: instructions }] : []),
      ...request.messages.map((message) => chatMessage(message, call)),
    ],
    ...(tools.length > 0 && { tools }),
    ...(format && { response_format: responseFormat(format) }),
  })
}

/** OpenAI's reasoning models refuse `max_tokens`, also behind a proxy. Many other servers know nothing else. */
function capName({ model, provider }: AdapterCall): string {
  const chosen = OUTPUT_CAP_FIELDS.find((name) => typeof model.params?.[name] === 'number')
  return chosen ?? (isOpenAi(provider) || /^(o\d|gpt-[5-9])/.test(model.model) ? 'max_completion_tokens' : 'max_tokens')
}

function responseFormat({ type, ...details }: OutputFormat): JsonObject {
  return type === 'json_schema' ? { type, json_schema: details } : { type }
}

function chatMessage(message: Message, call: AdapterCall): JsonObject {
  if (message.role === 'tool') return { role: 'tool', tool_call_id: message.callId, content: message.content }
  if (message.role === 'user') {
    const parts = (message.parts ?? []).map(chatPart)
    const content = parts.length > 0 ? [{ type: 'text', text: message.content }, ...parts] : message.content
    return { role: 'user', content }
  }
  return assistantMessage(message, call)
}

function chatPart(part: Part): JsonObject {
  if (part.type === 'text') return part
  if (part.type === 'image') return { type: 'image_url', image_url: { url: part.url } }
  return { type: 'file', file: { filename: PDF_NAME, file_data: part.url } }
}

/** DeepSeek and Gemini refuse a history without their reasoning fields, which another model's replies cannot have. */
function assistantMessage(message: AssistantMessage, { model, provider, names }: AdapterCall): JsonObject {
  // Behind a gateway, only the model's name tells.
  const family = provider.vendor ?? model.model
  const opaque = objectIn(opaqueFor(provider, message))
  const required: JsonObject = /^deepseek/.test(family) ? { reasoning_content: '' } : {}
  const base = { ...required, ...objectIn(opaque.message), role: 'assistant' }
  if (message.calls.length === 0) return { ...base, content: message.content }
  const wantsSignature = /^(gcp\.|(models\/)?gemini)/.test(family)
  const calls = message.calls.map((call, index) => ({
    ...(wantsSignature && index === 0 && FOREIGN_CALL),
    ...objectsIn(opaque.calls)[index],
    id: call.id,
    type: 'function',
    function: { name: names.onWire(call.name), arguments: JSON.stringify(call.args) },
  }))
  return { ...base, content: message.content || null, tool_calls: calls }
}
