// Puts something in the place of every model, so that none is reached by accident.

import type { LanguageModelV3CallOptions, LanguageModelV3Message, LanguageModelV3StreamPart } from '@ai-sdk/provider'
import type { LanguageModel, ModelConfig, ModelDefinition } from '../core/contract/model.js'
import { type ModelRequest, type Responder, readReply, ScriptHolder } from './scripted.js'
import type { Witness } from './witness.js'

const CHARACTERS_PER_TOKEN = 4

/** A real model that answers from `file`. With BELAY_RECORD=1 it is asked, and the file is written. */
export function recorded(file: string, model: ModelDefinition): ModelDefinition {
  return { ...model, recording: { file, mode: 'replay' } }
}

function messagesOf(message: LanguageModelV3Message): ModelRequest['messages'] {
  if (message.role === 'system') return []
  const texts = message.content.flatMap((part) => {
    if (part.type === 'tool-result' && part.output.type === 'text') return part.output.value
    return part.type === 'text' ? part.text : []
  })
  const { role } = message
  return (role === 'tool' ? texts : [texts.join('')]).map((content) => ({ role, content }))
}

function requestOf(model: string, { prompt, tools = [] }: LanguageModelV3CallOptions): ModelRequest {
  const messages = prompt.flatMap(messagesOf)
  const instructions = prompt[0]?.role === 'system' ? prompt[0].content : ''
  return { model, instructions, messages, last: messages.at(-1)?.content ?? '', tools: tools.map(({ name }) => name) }
}

/** Each word counts as at least one, or a file of short numbers would look as if a server had cut it short. */
function tokens(value: object): number {
  const text = JSON.stringify(value)
  return Math.max(Math.ceil(text.length / CHARACTERS_PER_TOKEN), text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0)
}

function* partsOf(request: ModelRequest, reply: ReturnType<typeof readReply>): Generator<LanguageModelV3StreamPart> {
  if (reply.text !== '') yield { type: 'text-delta', id: 'text', delta: reply.text }
  for (const [index, { tool, args }] of reply.calls.entries())
    yield { type: 'tool-call', toolCallId: String(index), toolName: tool, input: JSON.stringify(args) }
  yield {
    type: 'finish',
    finishReason: { unified: reply.calls.length > 0 ? 'tool-calls' : 'stop', raw: undefined },
    usage: {
      inputTokens: { total: tokens([request.instructions, request.messages]), noCache: 0, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: tokens(reply), text: undefined, reasoning: undefined },
    },
  }
}

function answeringWith(respond: Responder, name: string, witness: Witness): LanguageModel {
  return {
    specificationVersion: 'v3',
    provider: 'scripted',
    modelId: name,
    async doStream(options: LanguageModelV3CallOptions) {
      const request = requestOf(name, options)
      witness.requests.push(request)
      try {
        return { stream: ReadableStream.from([...partsOf(request, readReply(await respond(request)))]) }
      } catch (error) {
        witness.fail(error)
        throw error
      }
    },
  }
}

function refuse({ model }: ModelRequest): never {
  throw new Error(
    `The model "${model}" was asked, and a test reaches no real model. ` +
      `Give testBelay() models: { ${model}: scripted([…]) }, or recorded(…).`,
  )
}

/** There is always a `default`, so that a graph with agents can be loaded by a test that does not run it. */
export function modelsForTest(
  models: Record<string, ModelConfig>,
  record: boolean,
  witness: Witness,
): Record<string, ModelConfig> {
  const all = { default: { model: 'none', price: { input: 0, output: 0 } }, ...models }
  const entries = Object.entries<ModelConfig>(all).map(([name, model]): [string, ModelConfig] => {
    const { languageModel, recording, api, baseUrl, params, ...rest } = model
    const isScripted = languageModel instanceof ScriptHolder
    if (recording && !isScripted)
      return [name, { ...model, recording: { ...recording, mode: record ? 'record' : 'replay' } }]
    return [name, { ...rest, languageModel: answeringWith(isScripted ? languageModel.play() : refuse, name, witness) }]
  })
  return Object.fromEntries(entries)
}
