import type { Reducer } from '../compile/plan.js'
import { distinctValues, isJsonObject, type Json } from '../values/json.js'

/** A write that is no list adds one element. */
function elements(writes: Json[]): Json[] {
  return writes.flatMap((write) => (Array.isArray(write) ? write : [write]))
}

export function fold(reducer: Reducer, allWrites: Json[]): Json {
  if (reducer === 'replace') return allWrites.at(-1) ?? null
  const writes = allWrites.filter((write) => write !== null)
  switch (reducer) {
    case 'append':
      return elements(writes)
    case 'union':
      return distinctValues(elements(writes))
    case 'merge':
      return Object.fromEntries(writes.filter(isJsonObject).flatMap((write) => Object.entries(write)))
    case 'sum':
      return writes.reduce<number>((total, write) => total + Number(write), 0)
  }
}

/** What kind of value the reducer needs, if `write` is not of that kind. */
export function unmetKind(reducer: Reducer, write: Json, writers: number): string | undefined {
  if (write === null) return undefined
  if (reducer === 'merge' && !isJsonObject(write)) return 'an object'
  if (reducer !== 'sum') return undefined
  if (typeof write !== 'number') return 'a number'
  // Each writer has an equal share of the range in which sums are exact, so which one fails depends on no order.
  const most = Math.floor(Number.MAX_SAFE_INTEGER / writers)
  return Math.abs(write) <= most ? undefined : `a number within ±${most}`
}
