import type { Dispatcher } from 'undici'
import type { TokenUsage } from '../../core/contract/model.js'
import type { AssistantMessage, Message } from '../../core/loop/message.js'
import type { JsonObject } from '../../core/values/json.js'

export type OfferedTool = { name: string; description: string; input: JsonObject }

export interface ModelRequest {
  instructions?: string
  /** A user message's `images` are data URLs here. */
  messages: Message[]
  tools: OfferedTool[]
  /** The JSON Schema that a reply without tool calls has to meet. */
  schema?: JsonObject
  maxOutputTokens?: number
  /** An agent node's, over the model's own. */
  params?: JsonObject
  /** It is no turn of an agent's, so no later request begins with it, and it is there to be answered. */
  oneOff?: boolean
  /** The agent has called a tool for its present task, which is all that a forcing choice of tools asks for. */
  hasCalled?: boolean
  /** Ids of the reply's tool calls derive from it, so that they are the same on replay. */
  callIdSeed: string
}

export interface ModelReply {
  message: AssistantMessage
  /**
   * - `length`: cut off by the output cap. Its tool calls are dropped, never completed.
   * - `text_tool_call`: the whole reply is a call to an offered tool, written as text.
   * - `bad_tool_call`: the provider refused the call that its model made, and `problem` says why.
   * - `paused`: the provider goes on when it is sent the conversation with this reply at its end.
   */
  finish: 'stop' | 'tool_calls' | 'length' | 'text_tool_call' | 'bad_tool_call' | 'paused'
  problem?: string
  /** Null when the provider did not say. */
  usage: TokenUsage | null
  /** What the normaliser mended, for the audit log. */
  repairs: string[]
}

/** `body` is JSON: what goes over the wire, or what a `languageModel` is handed. */
export type SentBody = { api: string; body: string }

export interface CallOptions {
  signal: AbortSignal
  dispatcher: Dispatcher
  /** Visible text as it arrives, without reasoning. */
  onText?: (text: string) => void
  onRequest?: (sent: SentBody) => void
}

export type ModelErrorKind =
  | 'unavailable'
  | 'rate_limit'
  | 'stalled'
  | 'bad_reply'
  | 'auth'
  | 'quota'
  | 'bad_request'
  | 'context_overflow'
  | 'cannot_see'
  | 'content_filter'
  | 'not_recorded'

interface ModelErrorDetails {
  retryable: boolean
  retryAfterMs?: number
  /** Zero when the provider refused the request, null when it may have charged an unknown amount. */
  usage: TokenUsage | null
  /** Why the provider refused a tool call that its own model made. The model can be told, and try again. */
  badToolCall?: string
}

export class ModelError extends Error {
  override readonly name = 'ModelError'

  constructor(
    readonly kind: ModelErrorKind,
    message: string,
    readonly details: ModelErrorDetails,
  ) {
    super(message)
  }
}
