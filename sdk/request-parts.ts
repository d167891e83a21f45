import type { ChangeOptions, SendOptions } from './requests.js'
import type { Call } from './transport.js'

/** Short enough for proxies, which tend to give up on an answer after 30 seconds. */
export const HOLD_SECONDS = 25

/** Escapes each part, so that a name cannot reach another route. */
export function v1(...parts: string[]): string {
  const unusable = parts.find((part) => /^\.{0,2}$/.test(part))
  if (unusable !== undefined) throw new TypeError(`"${unusable}" cannot be a name or an id.`)
  return `/v1/${parts.map(encodeURIComponent).join('/')}`
}

/** Browsers have `randomUUID` only on https and localhost. */
export function randomKey(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('')
}

export function keyed({ idempotencyKey = randomKey(), signal }: SendOptions = {}): Pick<Call, 'headers' | 'signal'> {
  if (!/^[\x20-\x7e]+$/.test(idempotencyKey)) throw new TypeError('An idempotency key has to be printable ASCII.')
  return { headers: { 'idempotency-key': idempotencyKey }, signal }
}

export function conditional({
  ifRevision,
  signal,
}: ChangeOptions<string | number> = {}): Pick<Call, 'headers' | 'signal'> {
  if (ifRevision === undefined) return { signal }
  return { headers: ifRevision === 0 ? { 'if-none-match': '*' } : { 'if-match': `"${ifRevision}"` }, signal }
}
