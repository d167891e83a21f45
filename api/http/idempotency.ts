// A request whose reply was lost is sent again with the same Idempotency-Key, and must not act again.

import type { FastifyRequest } from 'fastify'
import type { Principal } from '../../core/people/principal.js'
import { digest } from '../../core/values/digest.js'
import type { Transaction } from '../../store/database.js'
import { type KeyedKind, lockRequestKey, type RequestKey, saveRequestKey } from '../../store/request-keys.js'
import type { Idempotency } from '../../store/runs.js'
import { invalid, type Problem } from './problems.js'

/** One application's users must not meet in their idempotency keys. A key that acts for nobody goes by its name. */
export function idempotencyOf({ name, user, tenant, formerOwner }: Principal, key: string): Idempotency {
  const isPlainKey = user === undefined && (tenant === undefined || formerOwner !== undefined)
  return { scope: isPlainKey ? name : JSON.stringify([name, tenant, user]), key }
}

export function keyReused(): Problem {
  return invalid('idempotency_key_reused', [
    { path: 'Idempotency-Key', message: 'This key was used for a different request' },
  ])
}

export function requestKeyOf({ caller, headers, routeOptions, params, body }: FastifyRequest): RequestKey | undefined {
  const key = headers['idempotency-key']
  if (key === undefined) return undefined
  return { name: digest(idempotencyOf(caller, String(key)), routeOptions.url, params), digest: digest(body ?? {}) }
}

/** `act` gives the id of what it has made or acted on. With a key that has been used, that id is given without it. */
export async function actOnce(
  sql: Transaction,
  key: RequestKey | undefined,
  kind: KeyedKind,
  act: () => Promise<string>,
): Promise<string> {
  if (key === undefined) return act()
  const used = await lockRequestKey(sql, key)
  if (used !== undefined && used.digest !== key.digest) throw keyReused()
  if (used !== undefined) return used.id
  const id = await act()
  saveRequestKey(sql, key, kind, id)
  return id
}
