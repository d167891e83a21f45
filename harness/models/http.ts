// The way out for every request that Belay itself sends to a provider.

import { type Dispatcher, fetch } from 'undici'
import type { ModelConfig } from '../../core/contract/model.js'
import { baseUrlOf } from '../../core/models/vendor.js'
import { refusedError } from './errors.js'

/** `base` has no query and no slash at its end. */
export type Endpoint = { base: string; query: URLSearchParams; headers: Headers }

type Conventions = {
  /** The API's root, from the path of a `baseUrl`. */
  path(given: string): string
  keyHeaders(key: string): Record<string, string>
  headers?: Record<string, string>
}

export function endpointOf(model: ModelConfig, conventions: Conventions): Endpoint {
  const { origin, pathname, searchParams: query } = new URL(baseUrlOf(model))
  const base = origin + conventions.path(pathname.replace(/\/+$/, ''))
  return { base, query, headers: headersOf(model, conventions) }
}

function headersOf({ apiKey = '', headers: own }: ModelConfig, conventions: Conventions): Headers {
  const headers = new Headers({ 'content-type': 'application/json', 'user-agent': 'belay', ...conventions.headers })
  const key = apiKey.trim()
  try {
    for (const [name, value] of Object.entries({ ...(key && conventions.keyHeaders(key)), ...own })) {
      headers.set(name, value)
    }
  } catch {
    throw refusedError('auth', 'The apiKey or a header holds a character that HTTP does not allow.')
  }
  return headers
}

type Sending = {
  dispatcher: Dispatcher
  body?: string
  signal?: AbortSignal | null
  onSend?(body: string): void
  onData?(): void
  onBytes?(bytes: Uint8Array): void
}

/** A POST if there is a body. A redirect is not followed, since it would carry the prompt and the key elsewhere. */
export async function send(
  { query, headers }: Endpoint,
  address: string,
  { dispatcher, body, signal, onSend, onData, onBytes }: Sending,
): Promise<Response> {
  const url = new URL(address)
  for (const [name, value] of query) url.searchParams.set(name, value)
  const method = body === undefined ? 'GET' : 'POST'
  if (body !== undefined) onSend?.(body)
  const response = await fetch(url, { method, body, signal, headers: [...headers], redirect: 'manual', dispatcher })
  onData?.()
  const onPiece = (bytes: Uint8Array): void => {
    onData?.()
    onBytes?.(bytes)
  }
  const content = response.body && watched(response.body.getReader(), onPiece)
  return new Response(content, { status: response.status, headers: [...response.headers] })
}

/** A pipe through a TransformStream would do the same, at a cost in promises that every token pays. */
function watched(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  onPiece: (bytes: Uint8Array) => void,
): ReadableStream<Uint8Array> {
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const { done, value } = await reader.read()
    if (done) return controller.close()
    onPiece(value)
    controller.enqueue(value)
  }
  return new ReadableStream({ pull, cancel: (reason) => reader.cancel(reason) }, { highWaterMark: 0 })
}
