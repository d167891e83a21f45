import type { ProblemDocument } from '../core/contract/problem.js'
import { toJson } from '../core/values/to-json.js'
import { type Delegation, delegationHeaders } from './delegation.js'
import { BelayError, isTransient, unexpected, unreachable } from './error.js'

export type ClientOptions = {
  /** Such as `http://127.0.0.1:7700`. */
  url: string
  key?: string
  /** How often a request that is safe to repeat is sent again after a network fault or a 429, 502, 503 or 504. Default 4. */
  retries?: number
  /** How long the server may stay silent. Default 60,000. */
  timeoutMs?: number
  fetch?: typeof fetch
  /** Every request is made for this person or tenant. The key needs the role `delegate`. */
  actingFor?: Delegation
}

export type CallOptions = { signal?: AbortSignal }
export type ReconnectOptions = CallOptions & {
  /** Called each time that Belay cannot be reached, before the next try. Throw from it to give up. */
  onDisconnect?: (error: BelayError) => void
}

type Query = Record<string, string | number | boolean | readonly string[] | Record<string, string> | undefined>

export type Call = CallOptions & {
  method?: 'GET' | 'PUT' | 'POST' | 'DELETE'
  path: string
  query?: Query
  body?: Blob | string
  headers?: Record<string, string>
  /** A second copy would act again or be refused, so none is sent. */
  once?: boolean
  /** How long the server was asked to hold its answer. */
  holdMs?: number
  /** Statuses besides 2xx that carry an answer. */
  accept?: number[]
}

/** An answer whose body is still to be read. `close` has to follow. */
type Exchange = { response: Response; heard(): void; close(): void }

const AS_JSON = { 'content-type': 'application/json' }
const FIRST_PAUSE_MS = 200
const LONGEST_PAUSE_MS = 5000

/** Waits longer after each failure, with jitter so that clients do not all come back at once. */
export function backOff(failures: number, signal?: AbortSignal): Promise<void> {
  const ms = Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2)
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const stop = (): void => {
      clearTimeout(timer)
      reject(signal?.reason)
    }
    const timer = setTimeout(() => {
      signal?.removeEventListener('abort', stop)
      resolve()
    }, ms)
    signal?.addEventListener('abort', stop, { once: true })
  })
}

function isProblem(value: unknown): value is ProblemDocument {
  return typeof value === 'object' && value !== null && 'code' in value && 'detail' in value && 'status' in value
}

/** An object's fields become `name.field`. They are sent even if empty, as leaving one out would match more. */
function searchOf(query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value = '']): [string, string][] => {
    if (typeof value === 'object' && value !== null && !Array.isArray(value))
      return Object.entries(value).map(([field, text]) => [`${name}.${field}`, text])
    return String(value) === '' ? [] : [[name, String(value)]]
  })
  const search = new URLSearchParams(given).toString()
  return search === '' ? '' : `?${search}`
}

function baseUrl(text: string): string {
  const url = /^https?:\/\/[^\s/]/i.test(text) ? new URL(text) : undefined
  if (url === undefined) throw new TypeError(`Belay's url has to start with http:// or https://, and is "${text}".`)
  if (url.username || url.password) throw new TypeError("Belay's url must not hold credentials: pass a key instead.")
  return url.origin + url.pathname.replace(/\/+$/, '')
}

export class Transport {
  readonly url: string
  readonly retries: number
  // Really private, so that logging a client does not print its key.
  readonly #options: ClientOptions
  readonly #delegation: Record<string, string>

  constructor(options: ClientOptions) {
    if (options.key && !/^[\x20-\x7e]+$/.test(options.key)) {
      throw new TypeError('The key holds a line break or a character outside ASCII.')
    }
    this.url = baseUrl(options.url)
    this.retries = options.retries ?? 4
    this.#options = options
    this.#delegation = options.actingFor === undefined ? {} : delegationHeaders(options.actingFor)
  }

  /** Refuses to change whom it acts for, so that code which is handed a person's client cannot become another's. */
  optionsFor(actingFor: Delegation): ClientOptions {
    if (this.#options.actingFor !== undefined)
      throw new TypeError("This client already acts for someone. Call actingFor on the application's own client.")
    return { ...this.#options, actingFor: { ...actingFor } }
  }

  async json<Result>({ json, ...call }: Call & { json?: unknown }): Promise<Result> {
    const sent =
      json === undefined ? {} : { body: JSON.stringify(toJson(json)), headers: { ...call.headers, ...AS_JSON } }
    return this.read({ ...call, ...sent }, async (response) => {
      const text = await response.text()
      try {
        return response.status === 204 ? undefined : JSON.parse(text)
      } catch {
        throw unexpected(this.url, response)
      }
    })
  }

  /** Asks for an answer that the server holds back for up to `seconds`, and asks again for as long as it is away. */
  async longPoll<Result>(path: string, seconds: number, { signal, onDisconnect }: ReconnectOptions): Promise<Result> {
    for (let failures = 0; ; failures++) {
      try {
        return await this.json({ path, query: { wait: seconds }, holdMs: seconds * 1000, once: true, signal })
      } catch (error) {
        if (!isTransient(error)) throw error
        onDisconnect?.(error)
      }
      await backOff(failures, signal)
    }
  }

  /** Reading the body is part of a try, since a connection can break halfway through it. */
  async read<Result>(call: Call, consume: (response: Response) => Promise<Result>): Promise<Result> {
    for (let failures = 0; ; failures++) {
      let exchange: Exchange | undefined
      try {
        exchange = await this.open(call)
        return await consume(exchange.response)
      } catch (thrown) {
        const error = this.explain(thrown, call.signal)
        if (call.once || failures >= this.retries || !isTransient(error)) throw error
      } finally {
        exchange?.close()
      }
      await backOff(failures, call.signal)
    }
  }

  explain(error: unknown, signal?: AbortSignal): unknown {
    if (signal?.aborted) return signal.reason
    return error instanceof BelayError ? error : unreachable(this.url, error)
  }

  async open(call: Call): Promise<Exchange> {
    const { key, timeoutMs = 60_000, fetch: send = fetch } = this.#options
    const controller = new AbortController()
    const patience = timeoutMs + (call.holdMs ?? 0)
    let timer: ReturnType<typeof setTimeout> | undefined
    const heard = (): void => {
      clearTimeout(timer)
      timer = setTimeout(() => controller.abort(new Error(`silent for ${patience} ms`)), patience)
    }
    const close = (): void => {
      clearTimeout(timer)
      call.signal?.removeEventListener('abort', close)
      controller.abort()
    }
    call.signal?.throwIfAborted()
    call.signal?.addEventListener('abort', close)
    heard()
    try {
      const response = await send(this.url + call.path + searchOf(call.query), {
        method: call.method ?? 'GET',
        headers: {
          ...(key ? { authorization: `Bearer ${key}` } : {}),
          ...this.#delegation,
          ...call.headers,
        },
        body: call.body,
        signal: controller.signal,
      })
      if (response.ok || call.accept?.includes(response.status)) return { response, heard, close }
      const problem: unknown = await response.json().catch(() => undefined)
      throw isProblem(problem) ? new BelayError(problem) : unexpected(this.url, response)
    } catch (error) {
      close()
      throw error
    }
  }
}
