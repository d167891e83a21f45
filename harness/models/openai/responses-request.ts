import type { AssistantMessage, Message, Part, ToolCall } from '../../../core/loop/message.js'
import type { JsonObject } from '../../../core/values/json.js'
import type { AdapterCall } from '../adapter.js'
import { objectIn, objectsIn, textIn } from '../loose.js'
import { PDF_NAME } from '../media.js'
import { withParams } from '../params.js'
import { portableSchema } from '../portable-schema.js'
import { opaqueFor, type Provider } from '../provider.js'
import { instructionsOf, outputFormat } from '../schemas.js'
import type { ToolNames } from '../tool-names.js'

const MODELS_WITHOUT_REASONING = /^(ft:)?(gpt-[34]|chatgpt)/

export function responsesRequest({ model, provider, request, names, params, outputCap }: AdapterCall): JsonObject {
  const instructions = instructionsOf(request)
  const format = outputFormat(model, provider, request)
  // This API makes tools strict unless told otherwise, which turns optional arguments into required ones.
  const tools = request.tools.map(({ name, description, input }) => ({
    type: 'function',
    name: names.onWire(name),
    description,
    parameters: portableSchema(input),
    strict: false,
  }))
  const include = MODELS_WITHOUT_REASONING.test(model.model) ? null : ['reasoning.encrypted_content']
  return withParams({ store: false, include }, params, {
    ...(outputCap !== undefined && { max_output_tokens: outputCap }),
    model: model.model,
    stream: true,
    ...(instructions && { instructions }),
    input: request.messages.flatMap((message) => inputItems(message, provider, names)),
    ...(tools.length > 0 && { tools }),
    ...(format && { text: { ...objectIn(params.text), format } }),
  })
}

function inputItems(message: Message, provider: Provider, names: ToolNames): JsonObject[] {
  if (message.role === 'assistant') return assistantItems(message, provider, names)
  const parts = (message.parts ?? []).map(inputPart)
  const content = parts.length > 0 ? [{ type: 'input_text', text: message.content }, ...parts] : message.content
  if (message.role === 'tool') return [{ type: 'function_call_output', call_id: message.callId, output: content }]
  return [{ role: 'user', content }]
}

function inputPart(part: Part): JsonObject {
  if (part.type === 'text') return { type: 'input_text', text: part.text }
  if (part.type === 'image') return { type: 'input_image', image_url: part.url, detail: 'auto' }
  return { type: 'input_file', filename: PDF_NAME, file_data: part.url }
}

/** The opaque data is the reply's outline: its items in order, with gaps for what the message itself holds. */
function assistantItems(message: AssistantMessage, provider: Provider, names: ToolNames): JsonObject[] {
  const outline = objectsIn(opaqueFor(provider, message))
  const calls = message.calls.map((call) => callItem(call, names))
  const hasGapForText = outline.some((item) => item.type === 'message' && item.text === undefined)
  const needsText = !hasGapForText && (message.content !== '' || calls.length === 0)
  const items = outline.flatMap((item): JsonObject[] => {
    if (item.type === 'function_call') return calls.splice(0, 1).map((call) => ({ ...item, ...call }))
    if (item.type !== 'message') return [item]
    const { text = message.content, ...fields } = item
    const content = [{ type: 'output_text', text: textIn(text), annotations: [] }]
    return [{ ...fields, role: 'assistant', status: 'completed', content }]
  })
  return [...(needsText ? [{ type: 'message', role: 'assistant', content: message.content }] : []), ...items, ...calls]
}

function callItem({ id, name, args }: ToolCall, names: ToolNames): JsonObject {
  return { type: 'function_call', call_id: id, name: names.onWire(name), arguments: JSON.stringify(args) }
}
