import type { Dispatcher } from 'undici'
import type { ModelConfig, TokenUsage } from '../../core/contract/model.js'
import type { Json, JsonObject } from '../../core/values/json.js'
import type { Endpoint } from './http.js'
import type { Provider } from './provider.js'
import type { ToolNames } from './tool-names.js'
import { ModelError, type ModelRequest } from './types.js'

/** One request to one model, with everything worked out that is the same for all APIs. */
export interface AdapterCall {
  model: ModelConfig
  provider: Provider
  /** Its messages alternate between the user and the model. */
  request: ModelRequest
  names: ToolNames
  params: JsonObject
  outputCap?: number
  dispatcher: Dispatcher
  /** Aborts when the caller does, or a time limit passes. */
  signal: AbortSignal
  /** To be called on any sign of life from the server. */
  onData(): void
  onText(text: string): void
  /** To be called with the request's body, as it leaves. */
  onSend(body: string): void
}

/** `problem` is why the arguments cannot be believed, if the adapter knows a reason. */
export type RawCall = { name: string; arguments: string; problem?: string }

/** A reply as its provider gave it, in the same shape for every API. */
export interface RawReply {
  text: string
  reasoning: string
  refusal: string
  calls: RawCall[]
  /** In the provider's words. Undefined when the reply never ended. */
  finishReason: string | undefined
  usage: TokenUsage | null
  opaque: Json | undefined
}

export interface ReplyReader<Event = JsonObject> {
  /** Takes one event, or a whole body, and returns the text that it adds. Throws if it reports an error. */
  read(event: Event): string
  /** Whether the provider has said why the reply ends. Usage may still follow. */
  readonly hasFinished: boolean
  /** Whether nothing more is worth waiting for. */
  readonly isComplete: boolean
  reply(): RawReply
}

/** Speaks one API. Time limits, repairs and recordings are the gateway's, and retries are its caller's. */
export interface Adapter {
  /** Makes one request, or throws a ModelError. */
  ask(call: AdapterCall): Promise<RawReply>
  /** Where the server lists its models, if Belay knows the server. */
  listing?(model: ModelConfig): { endpoint: Endpoint; path: string }
}

/** Feeds the events to the reader, and passes the text on as it comes. */
export async function readReply<Event>(
  events: AsyncIterable<Event>,
  reader: ReplyReader<Event>,
  { onText, signal }: AdapterCall,
): Promise<RawReply> {
  try {
    for await (const event of events) {
      onText(reader.read(event))
      if (reader.isComplete) break
    }
    signal.throwIfAborted()
  } catch (thrown) {
    const error = signal.aborted ? signal.reason : thrown
    // A connection lost after the finish reason costs only the usage. Asking again would pay for the reply twice.
    const wasCutOff = error instanceof ModelError && (error.kind === 'stalled' || error.kind === 'unavailable')
    if (!(wasCutOff && reader.hasFinished)) throw error
  }
  return reader.reply()
}
