// No scheme signs the headers that filters read, such as GitHub's event type. So a delivery that has started no run is
// judged again only if it comes with the headers that it first had. Otherwise whoever has a copy could relabel it.

import type { TriggerConfig } from '../contract/trigger.js'
import { readsIn } from '../expression/reads.js'
import { digest } from '../values/digest.js'
import { own } from '../values/json.js'
import { templateOf } from './templates.js'

export type Headers = Record<string, string>
/** `names` is null where the filter may read any header. */
export type Seal = { names: string[] | null; digest: string }

const CREDENTIAL = /signature|auth|cookie|token|secret|passw|key$/
/** Signed, and new in each of a sender's tries. */
const TIMESTAMP = /^(webhook|svix)-timestamp$/

export function isCredential(header: string): boolean {
  return CREDENTIAL.test(header) && header !== 'idempotency-key'
}

/** What expressions see, and so all that can get into a run. */
export function visibleHeaders(headers: Record<string, string | string[] | undefined>): Headers {
  const visible = Object.entries(headers).filter(([name]) => !isCredential(name))
  return Object.fromEntries(visible.map(([name, value]) => [name, [value ?? []].flat().join(', ')]))
}

/** Only the filter's, as the rest may well read one that changes with each try, and a retry must not be lost. */
function headersRead(trigger: TriggerConfig): string[] | null {
  const names = readsIn(templateOf(trigger, 'if') ?? { literal: null })
    .filter(([variable]) => variable === 'headers')
    .map(([, name]) => name)
  return names.every((name) => typeof name === 'string') ? names : null
}

function digestOf(headers: Headers, names: Seal['names']): string {
  const sealed = (names ?? Object.keys(headers)).filter((name) => !TIMESTAMP.test(name))
  const values = Object.fromEntries(sealed.map((name) => [name, own(headers, name) ?? null]))
  // The type says how the body is read. A form's boundary may change from one try to the next.
  return digest({ ...values, 'content-type': headers['content-type']?.split(';')[0] ?? null })
}

/** `always` are the headers that say what a delivery is in its scheme. */
export function sealOf(trigger: TriggerConfig, headers: Headers, always: string[]): Seal {
  const read = headersRead(trigger)
  const names = read && [...new Set([...always, ...read])]
  return { names, digest: digestOf(headers, names) }
}

export function matchesSeal(seal: Seal, headers: Headers): boolean {
  return digestOf(headers, seal.names) === seal.digest
}
