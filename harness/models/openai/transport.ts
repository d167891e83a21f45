import { createParser } from 'eventsource-parser'
import OpenAI, { APIError } from 'openai'
import type { ModelConfig } from '../../../core/contract/model.js'
import { LONGEST_TIMER_MS } from '../../../core/values/duration.js'
import type { Json, JsonObject } from '../../../core/values/json.js'
import { quoteLongNumbers } from '../../../core/values/read-json.js'
import type { AdapterCall } from '../adapter.js'
import { connectionError, modelError, statusError } from '../errors.js'
import { type Endpoint, endpointOf, send } from '../http.js'
import { objectsIn, parseJson } from '../loose.js'
import { ModelError } from '../types.js'

/** The SDK keeps only a body's `error` field, which some providers do not have. */
class Client extends OpenAI {
  protected override makeStatusError(status: number, body: object, text: string | undefined, headers: Headers) {
    return new APIError(status, { body: body ?? text ?? '' }, undefined, headers)
  }
}

/** Makes one request and yields each event of the reply. A reply that is not streamed is one event. */
export async function* exchange(
  { model, dispatcher, signal, onSend, onData }: AdapterCall,
  path: string,
  body: JsonObject,
): AsyncGenerator<JsonObject> {
  const endpoint = openAiEndpoint(model)
  const client = new Client({
    baseURL: endpoint.base,
    apiKey: 'replaced below',
    maxRetries: 0,
    timeout: LONGEST_TIMER_MS,
    logLevel: 'off',
    // The SDK's headers are left out, since it fills them from OPENAI_* variables meant for one provider.
    fetch: (target, init) =>
      send(endpoint, String(target), { dispatcher, body: String(init?.body), signal: init?.signal, onSend, onData }),
  })
  try {
    const response = await client.post(path, { body, signal }).asResponse()
    yield* eventsOf(response.body ?? [])
  } catch (error) {
    if (error instanceof ModelError) throw error
    if (!(error instanceof APIError) || error.status === undefined) throw connectionError(error, endpoint.base)
    throw statusError(error.status, error.error.body, error.headers)
  }
}

export function openAiEndpoint(model: ModelConfig): Endpoint {
  return endpointOf(model, {
    path: (given) => given.replace(/\/(chat\/completions|responses)$/, ''),
    keyHeaders: (key) => ({ authorization: `Bearer ${key}` }),
  })
}

/** Tells a stream from a whole body by how it starts, because servers mislabel both. */
async function* eventsOf(pieces: AsyncIterable<Uint8Array> | []): AsyncGenerator<JsonObject> {
  const pending: string[] = []
  const parser = createParser({
    onEvent: ({ event, data }) => {
      if (event === 'error') pending.push(JSON.stringify({ error: parseJson(data) ?? data }))
      else if (data.trim() !== '' && event !== 'ping') pending.push(data.trim())
    },
  })
  const decoder = new TextDecoder()
  let isStream = false
  let unread = ''
  for await (const piece of pieces) {
    unread += decoder.decode(piece, { stream: true })
    isStream ||= /^\s*(data|event|id|retry|):/.test(unread)
    if (!isStream) continue
    parser.feed(unread)
    unread = ''
    for (const data of pending.splice(0)) {
      if (data === '[DONE]') return
      yield* parseEvent(data)
    }
  }
  if (!isStream) return yield* parseEvent(unread + decoder.decode())
  // A last event may lack its blank line. If it was cut short, the missing finish reason tells.
  parser.feed('\n\n')
  yield* pending.flatMap((data) => objectsIn(parseExactly(data)))
}

/** Some servers send a call's arguments as an object, where parsing would round a long id. It arrives as a string. */
function parseExactly(data: string): Json | undefined {
  return parseJson(quoteLongNumbers(data))
}

function parseEvent(data: string): JsonObject[] {
  const event = parseExactly(data)
  if (event === undefined) throw modelError('bad_reply', `The reply is not JSON: ${data || '(empty)'}`)
  return objectsIn(event)
}
