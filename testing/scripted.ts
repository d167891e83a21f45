import type { ModelConfig } from '../core/contract/model.js'
import type { Json, JsonObject } from '../core/values/json.js'
import { abridge } from '../core/values/text.js'
import { toJson } from '../core/values/to-json.js'

/** What a model was sent. */
export type ModelRequest = {
  /** The model's name in the config. */
  model: string
  instructions: string
  messages: { role: 'user' | 'assistant' | 'tool'; content: string }[]
  /** The content of the last message: the prompt, a tool's result, or the feedback of a check. */
  last: string
  tools: string[]
}

/** A class, so that no JSON answer is taken for one. */
export class ToolCall {
  constructor(
    readonly tool: string,
    readonly args: JsonObject,
  ) {}
}

/** Text, a JSON answer, or one or several calls of tools. */
export type Reply = Json | object
export type Responder = (request: ModelRequest) => Reply | Promise<Reply>
type Script = readonly (Responder | Reply)[] | Responder

/** A reply in which the model calls a tool. A list of these makes several calls in one turn. */
export function callTool(tool: string | { name: string }, args: JsonObject = {}): ToolCall {
  return new ToolCall(typeof tool === 'string' ? tool : tool.name, args)
}

/** Holds a script in a config. Each test's Belay plays it from the start. */
export class ScriptHolder {
  readonly specificationVersion = 'v3'
  readonly provider = 'scripted'
  readonly modelId = 'scripted'

  constructor(private readonly script: Script) {}

  doStream(): Promise<never> {
    return Promise.reject(new Error('A scripted model answers only in testBelay().'))
  }

  play(): Responder {
    const { script } = this
    if (typeof script === 'function') return script
    let given = 0
    return (request) => {
      if (given === script.length) {
        const ending = JSON.stringify(abridge(request.last, 300))
        throw new Error(
          `The script of the model "${request.model}" has no reply ${given + 1}. The request ends with ${ending}.`,
        )
      }
      const reply = script[given++] as Responder | Reply
      return typeof reply === 'function' ? reply(request) : reply
    }
  }
}

/** A model that gives these replies in order, or whatever a function makes of each request. It costs nothing. */
export function scripted(script: Script): ModelConfig {
  if (typeof script !== 'function' && !Array.isArray(script))
    throw new TypeError("scripted() takes a list of replies, such as scripted(['Hello']), or a function.")
  return { model: 'scripted', languageModel: new ScriptHolder(script), price: { input: 0, output: 0 } }
}

/** Throws if it is no reply. */
export function readReply(reply: Reply | undefined): { text: string; calls: ToolCall[] } {
  if (reply === undefined) throw new Error('A scripted reply is undefined. Give text, a JSON answer or callTool().')
  if (typeof reply === 'string') return { text: reply, calls: [] }
  const parts: unknown[] = Array.isArray(reply) ? reply : [reply]
  const calls = parts.filter((part) => part instanceof ToolCall)
  if (calls.length === 0) return { text: JSON.stringify(toJson(reply)), calls }
  const words = parts.filter((part) => typeof part === 'string')
  if (calls.length + words.length < parts.length)
    throw new Error('A scripted reply with callTool() can hold only more calls, and text.')
  return { text: words.join(''), calls }
}
