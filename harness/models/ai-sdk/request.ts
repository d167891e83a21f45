import { createHash } from 'node:crypto'
import type {
  LanguageModelV3CallOptions,
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3ToolResultOutput,
} from '@ai-sdk/provider'
import { isMedia, type Media, type Message, type ToolMessage } from '../../../core/loop/message.js'
import type { AdapterCall } from '../adapter.js'
import { dataOf, mediaIn } from '../media.js'
import { portableSchema } from '../portable-schema.js'
import { opaqueFor } from '../provider.js'
import { instructionsOf, outputFormat } from '../schemas.js'
import { type Outline, type OutlinePart, partsOf } from './outline.js'

export interface SdkRequest {
  options: LanguageModelV3CallOptions
  /** Of all that the model is sent. It is kept with the reply. */
  digest: string
  /** Whether some reasoning no longer follows what it followed at first, as after a summary or a handoff. */
  hasDisplacedReasoning: boolean
}

export function sdkRequest(call: AdapterCall, displaced: 'keep' | 'drop' = 'keep'): SdkRequest {
  const { request, names, outputCap } = call
  const instructions = instructionsOf(request)
  const tools = request.tools.map(({ name, description, input }) => ({
    type: 'function' as const,
    name: names.onWire(name),
    description,
    inputSchema: portableSchema(input),
  }))
  const prompt: LanguageModelV3Message[] = instructions ? [{ role: 'system', content: instructions }] : []
  const sofar = createHash('sha256').update(JSON.stringify([tools, prompt]))
  const digest = (): string => sofar.copy().digest('hex').slice(0, 16)
  const toolOf = new Map<string, string>()
  let hasDisplacedReasoning = false
  for (const message of request.messages) {
    const outline = outlineOf(message, call)
    const isDisplaced = outline?.parts.some(({ type }) => type === 'reasoning') && outline.after !== digest()
    const parts = (outline?.parts ?? []).filter(
      ({ type }) => !(isDisplaced && displaced === 'drop' && type === 'reasoning'),
    )
    if (isDisplaced && displaced === 'keep') hasDisplacedReasoning = true
    if (message.role === 'assistant') for (const { id, name } of message.calls) toolOf.set(id, names.onWire(name))
    const next = sdkMessage(message, parts, call, toolOf)
    sofar.update(JSON.stringify(next))
    const last = prompt.at(-1)
    // Gemini wants the results of one turn in one message.
    if (next.role === 'tool' && last?.role === 'tool') last.content.push(...next.content)
    else prompt.push(next)
  }
  const options = {
    prompt: withCacheMarkers(prompt, call),
    tools: tools.length > 0 ? tools : undefined,
    responseFormat: responseFormat(call),
    maxOutputTokens: outputCap,
  }
  return { options, digest: digest(), hasDisplacedReasoning }
}

function outlineOf(message: Message, { provider }: AdapterCall): Outline | undefined {
  return message.role === 'assistant' ? (opaqueFor(provider, message) as Outline | undefined) : undefined
}

function sdkMessage(
  message: Message,
  parts: OutlinePart[],
  call: AdapterCall,
  toolOf: Map<string, string>,
): LanguageModelV3Message {
  if (message.role === 'assistant') {
    return { role: 'assistant', content: partsOf(message, parts, call.names) }
  }
  if (message.role === 'tool') {
    const toolCallId = message.callId
    const toolName = toolOf.get(toolCallId) ?? ''
    return { role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output: outputOf(message) }] }
  }
  const files = (message.parts ?? []).map((part) => (isMedia(part) ? filePart(part, call) : part))
  // Providers refuse empty text.
  return {
    role: 'user',
    content: [{ type: 'text', text: message.content.trim() ? message.content : '(empty)' }, ...files],
  }
}

function outputOf(message: ToolMessage): LanguageModelV3ToolResultOutput {
  const files = mediaIn(message).map(
    (media) => ({ type: media.type === 'image' ? 'image-data' : 'file-data', ...dataOf(media) }) as const,
  )
  if (files.length === 0) return { type: 'text', value: message.content }
  return { type: 'content', value: [{ type: 'text', text: message.content }, ...files] }
}

function filePart(media: Media, { model }: AdapterCall): LanguageModelV3FilePart {
  const { mediaType, data } = dataOf(media)
  // This is the one place where what Belay sends differs between versions of the specification.
  const isTagged = model.languageModel?.specificationVersion === 'v4'
  return { type: 'file', mediaType, data: isTagged ? ({ type: 'data', data } as never) : data }
}

/**
 * Claude caches only up to a marker. One ends the instructions, which many runs share, and one ends the request. A third
 * stands where the last request ended, because the cache is looked for only 20 blocks back from a marker.
 */
function withCacheMarkers(prompt: LanguageModelV3Message[], { model, request }: AdapterCall): LanguageModelV3Message[] {
  if (model.cache === false || request.oneOff) return prompt
  const lifetime = model.cache === '1h' && { ttl: model.cache }
  const providerOptions = {
    anthropic: { cacheControl: { type: 'ephemeral', ...lifetime } },
    // Bedrock refuses a marker for a model that has no cache.
    ...(/claude-(?!3-(haiku|sonnet|opus|5-sonnet)|v2|instant)|amazon\.nova/.test(model.model) && {
      bedrock: { cachePoint: { type: 'default', ...lifetime } },
    }),
  }
  const ends = [prompt.findLastIndex(({ role }) => role === 'assistant') - 1, prompt.length - 1]
  return prompt.map((message, index) =>
    message.role === 'system' || (ends.includes(index) && message.role !== 'assistant')
      ? { ...message, providerOptions }
      : message,
  )
}

/** Providers of the AI SDK enforce a schema strictly. So by default they get only one that means the same that way. */
function responseFormat({ model, provider, request }: AdapterCall): LanguageModelV3CallOptions['responseFormat'] {
  const format = outputFormat(model, provider, request)
  if (format?.type !== 'json_schema') return format && { type: 'json' }
  return format.strict || model.structuredOutput
    ? { type: 'json', name: format.name, schema: format.schema }
    : undefined
}
