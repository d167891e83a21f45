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
export function unmetKind(reducer: Reducer, write: Json): string | undefined {
  if (write === null) return undefined
  if (reducer === 'merge' && !isJsonObject(write)) return 'an object'
  if (reducer === 'sum' && typeof write !== 'number') return 'a number'
  return undefined
}
