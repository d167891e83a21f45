import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider'
import type { LanguageModel } from '../../../core/contract/model.js'
import type { JsonObject } from '../../../core/values/json.js'
import type { RawReply } from '../adapter.js'
import { type AdapterCall, readReply } from '../adapter.js'
import { connectionError } from '../errors.js'
import { type Endpoint, send } from '../http.js'
import { hasMedia } from '../media.js'
import { throwIfFileWasDropped, thrownError } from './errors.js'
import { SdkReader, type StreamPart } from './reply.js'
import type { SdkRequest } from './request.js'

/** Asks at the level of `doStream`, where the AI SDK neither retries nor runs tools. */
export function streamReply(
  model: LanguageModel,
  request: SdkRequest,
  settings: Partial<LanguageModelV3CallOptions>,
  call: AdapterCall,
  onRawChunk?: (chunk: unknown) => void,
): Promise<RawReply> {
  // Raw chunks show that a server is alive while it sends only pings.
  const options = { ...request.options, ...settings, abortSignal: call.signal, includeRawChunks: true }
  return readReply(partsFrom(model as LanguageModelV3, options, call, onRawChunk), new SdkReader(request.digest), call)
}

async function* partsFrom(
  model: LanguageModelV3,
  options: LanguageModelV3CallOptions,
  { signal, onData, request }: AdapterCall,
  onRawChunk?: (chunk: unknown) => void,
): AsyncGenerator<StreamPart> {
  try {
    signal.throwIfAborted()
    // Time limits have to hold for a provider that ignores the signal, too.
    const aborted = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))
    const { stream } = await Promise.race([aborted, model.doStream(options)])
    onData()
    for await (const part of stream.pipeThrough(new TransformStream<StreamPart, StreamPart>(), { signal })) {
      onData()
      if (part.type === 'raw') onRawChunk?.(part.rawValue)
      if (part.type === 'stream-start' && hasMedia(request.messages)) throwIfFileWasDropped(part.warnings)
      yield part
    }
  } catch (error) {
    throw thrownError(error, model.provider)
  }
}

/**
 * The `fetch` for a provider that Belay sets up itself. `complete` adds what the AI SDK has no setting for. The
 * provider's own headers are not sent, so nothing that it reads from the environment reaches a server.
 */
export function fetchFor(
  { dispatcher, signal, onSend, onData }: AdapterCall,
  complete: (written: JsonObject, headers: Headers) => { body: JsonObject; endpoint: Endpoint },
  onBytes?: (bytes: Uint8Array) => void,
): typeof fetch {
  return async (target, init) => {
    const { body, endpoint } = complete(JSON.parse(String(init?.body)), new Headers(init?.headers))
    return send(endpoint, String(target), {
      dispatcher,
      body: JSON.stringify(body),
      signal,
      onSend,
      onData,
      onBytes,
    }).catch((error: unknown) => {
      throw connectionError(error, endpoint.base)
    })
  }
}
