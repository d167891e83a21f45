// How each kind of sender signs a delivery, and what tells one delivery from another.

import { createHmac, timingSafeEqual } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'
import { Webhook, WebhookVerificationError } from 'standardwebhooks'
import type { TriggerConfig, TriggerScheme } from '../../core/contract/trigger.js'
import { digest } from '../../core/values/digest.js'
import { isJsonObject } from '../../core/values/json.js'
import { sha256 } from '../../store/blobs.js'
import { Problem } from '../http/problems.js'

const FRESH_FOR_SECONDS = 300

export type Arrival = { headers: IncomingHttpHeaders; bytes: Buffer }
export type Verified = {
  /** Made only of what is signed, so that a copy cannot be passed off as a new delivery. */
  fingerprint: string
  /** The sender's own id for the delivery, to be shown. */
  id?: string
  /** The unsigned headers that say what the delivery is. */
  labels: string[]
  /** It only tests the address. */
  isPing?: boolean
}

// A refusal holds nothing of the request, as it is stored.

function required({ headers }: Arrival, name: string, alias = name): string {
  const value = headers[name] ?? headers[alias]
  if (typeof value === 'string' && value !== '') return value
  throw new Problem(401, 'missing_signature', `The header ${name} is missing.`)
}

function requireSigned(isSigned: boolean): void {
  if (!isSigned) throw new Problem(401, 'bad_signature', "The signature was not made with this trigger's secret.")
}

function requireFresh(timestamp: string | undefined): void {
  if (Math.abs(Date.now() / 1000 - Number(timestamp)) <= FRESH_FOR_SECONDS) return
  throw new Problem(401, 'bad_timestamp', "The signature's time is not within five minutes of Belay's clock.")
}

function hasHexHmac(signatures: string[], secrets: string[], prefix: string, bytes: Buffer): boolean {
  const given = signatures.filter((hex) => /^[0-9a-f]{64}$/.test(hex)).map((hex) => Buffer.from(hex, 'hex'))
  return secrets.some((secret) => {
    const expected = createHmac('sha256', secret).update(prefix).update(bytes).digest()
    return given.some((signature) => timingSafeEqual(signature, expected))
  })
}

/** Svix, whose scheme became the standard, still sends its own names for the headers. */
function standard(arrival: Arrival, secrets: string[]): Verified {
  const read = (part: string): string => required(arrival, `webhook-${part}`, `svix-${part}`)
  const [signature, id, timestamp] = [read('signature'), read('id'), read('timestamp')]
  const headers = { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': signature }
  const hasSigned = (secret: string): boolean => {
    try {
      new Webhook(secret).verify(arrival.bytes, headers, { jsonParse: false })
      return true
    } catch (error) {
      if (error instanceof WebhookVerificationError) return false
      throw error
    }
  }
  requireFresh(timestamp)
  requireSigned(secrets.some(hasSigned))
  return { fingerprint: digest(id), id, labels: [] }
}

/** GitHub signs the body alone, so the body is what a delivery is known by. */
function github(arrival: Arrival, secrets: string[]): Verified {
  const { headers, bytes } = arrival
  requireSigned(hasHexHmac([required(arrival, 'x-hub-signature-256').replace(/^sha256=/, '')], secrets, '', bytes))
  return {
    fingerprint: sha256(bytes),
    id: headers['x-github-delivery']?.toString(),
    labels: ['x-github-delivery', 'x-github-event'],
    isPing: headers['x-github-event'] === 'ping',
  }
}

function eventIdIn(bytes: Buffer): string | undefined {
  try {
    const event: unknown = JSON.parse(bytes.toString())
    return isJsonObject(event) && typeof event.id === 'string' ? event.id : undefined
  } catch {
    return undefined
  }
}

/** The body of a Stripe event may change from one try to the next, and its id does not. */
function stripe(arrival: Arrival, secrets: string[]): Verified {
  const parts = required(arrival, 'stripe-signature').split(',')
  const valuesOf = (key: string): string[] =>
    parts.flatMap((part) => (part.startsWith(key) ? [part.slice(key.length)] : []))
  const [timestamp] = valuesOf('t=')
  requireFresh(timestamp)
  requireSigned(hasHexHmac(valuesOf('v1='), secrets, `${timestamp}.`, arrival.bytes))
  const id = eventIdIn(arrival.bytes)
  return { fingerprint: id === undefined ? sha256(arrival.bytes) : digest(id), id, labels: [] }
}

const SCHEMES: Record<TriggerScheme, (arrival: Arrival, secrets: string[]) => Verified> = { standard, github, stripe }

/** Throws a Problem with the status 401 unless one of the trigger's secrets has signed these very bytes. */
export function verify({ scheme = 'standard', secret }: TriggerConfig, arrival: Arrival): Verified {
  return SCHEMES[scheme](arrival, [secret].flat())
}
