// How much, and how often, a key or a person who has signed in may send.

import { type Readable, Transform } from 'node:stream'
import type { FastifyInstance } from 'fastify'
import { Latest } from '../../core/collections/caches.js'
import type { Config } from '../../core/contract/config.js'
import type { Caller } from '../../core/contract/tool.js'
import { Problem } from './problems.js'

const MINUTE_MS = 60_000

/** Holds a minute's requests, and refills evenly. */
export class TokenBucket {
  private left: number
  private countedAt = performance.now()

  constructor(readonly perMinute: number) {
    this.left = perMinute
  }

  /** In how many seconds there will be one, or 0 if there is. */
  wait(): number {
    const now = performance.now()
    this.left = Math.min(this.perMinute, this.left + ((now - this.countedAt) * this.perMinute) / MINUTE_MS)
    this.countedAt = now
    return this.left < 1 ? Math.ceil(((1 - this.left) * MINUTE_MS) / this.perMinute / 1000) : 0
  }

  /** Takes one and says 0, or says in how many seconds there will be one. */
  take(): number {
    const seconds = this.wait()
    if (seconds === 0) this.left -= 1
    return seconds
  }
}

const MOST_PEOPLE = 10_000

type Limit = { whose: string; bucket: TokenBucket; maxBodyBytes?: number }

/** Fails once more than `limit` bytes have come, and throws the rest away so that the sender gets to read the reply. */
function capped(body: Readable, limit: number, refusal: () => Problem): Readable {
  let bytes = 0
  const counter = new Transform({
    transform(chunk: Buffer, _, done) {
      bytes += chunk.length
      done(bytes > limit ? refusal() : null, chunk)
    },
  })
  body.once('error', (error) => counter.destroy(error))
  counter.on('error', () => body.unpipe(counter).resume())
  return body.pipe(counter)
}

export function limitCallers(app: FastifyInstance, { keys, api }: Config): void {
  const limits = new Map<string, Limit>(
    keys.map(({ name, maxBodyBytes, requestsPerMinute = api.requestsPerMinute }) => [
      name,
      { whose: `The key "${name}"`, maxBodyBytes, bucket: new TokenBucket(requestsPerMinute) },
    ]),
  )
  const people = new Latest<Limit>(MOST_PEOPLE)
  // Those whom a key acts for share that key's limit.
  const limitOf = ({ name, user }: Caller): Limit | undefined =>
    limits.has(name) || user === undefined
      ? limits.get(name)
      : people.set(user, people.get(user) ?? { whose: 'Each person', bucket: new TokenBucket(api.requestsPerMinute) })

  app.addHook('preParsing', async (request, reply, body) => {
    const limit = request.caller && limitOf(request.caller)
    if (limit === undefined) return body
    const { name } = request.caller
    const { whose, bucket, maxBodyBytes } = limit
    const seconds = bucket.take()
    if (seconds > 0) {
      reply.header('retry-after', seconds)
      const detail = `${whose} may make ${bucket.perMinute} requests a minute. Try again in ${seconds} s.`
      throw new Problem(429, 'rate_limited', detail)
    }
    if (maxBodyBytes === undefined || maxBodyBytes >= request.routeOptions.bodyLimit) return body
    const refusal = (): Problem =>
      new Problem(413, 'too_large', `The body is larger than the limit of ${maxBodyBytes} bytes for the key "${name}".`)
    if (Number(request.headers['content-length']) > maxBodyBytes) throw refusal()
    return capped(body, maxBodyBytes, refusal)
  })
}
