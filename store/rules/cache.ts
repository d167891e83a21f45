// What a process keeps of the calls that rules read, so that each is fetched once and not for every later call.

import { LoadingCache } from '../../core/collections/caches.js'
import type { SeenCall } from '../../core/contract/rule.js'

const MOST_CHARACTERS = 64_000_000
const CHARACTERS_PER_ENTRY = 1000

/** `size` counts the characters of its calls. A value is replaced, never changed, as others may be reading it. */
export function callCache<Value extends { size: number }>(): LoadingCache<Value> {
  return new LoadingCache<Value>(MOST_CHARACTERS, ({ size }) => size + CHARACTERS_PER_ENTRY)
}

export function sizeOf(calls: { call: SeenCall }[]): number {
  return calls.reduce((sum, { call }) => sum + JSON.stringify(call).length, 0)
}

/** Many rules are given the same call, so none may change it. */
export function frozen<Value>(value: Value): Value {
  if (typeof value === 'object' && value !== null) for (const member of Object.values(value)) frozen(member)
  return Object.freeze(value)
}
