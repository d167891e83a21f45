// The types of the values that Belay itself makes.

import { FAILURE_CODES, type Failure, LAYERS } from '../../errors/failure.js'
import type { Reducer } from '../plan.js'
import { someOf } from './results.js'
import {
  ANY,
  enumOf,
  flattened,
  listOf,
  MAP,
  NUMBER,
  orNull,
  recordOf,
  STRING,
  type Type,
  tentative,
  union,
} from './type.js'

const FAILURE_FIELDS: Record<keyof Failure, Type> = {
  code: enumOf(FAILURE_CODES),
  layer: enumOf(LAYERS),
  node: orNull(STRING),
  message: STRING,
  reason: orNull(STRING),
  budget: STRING,
  comment: orNull(STRING),
  progress: MAP,
}

export const FAILURE: Type = recordOf(Object.entries(FAILURE_FIELDS), ['reason', 'budget', 'comment', 'progress'])
export const CALLS: Type = listOf(recordOf(Object.entries({ tool: STRING, args: ANY, result: ANY, error: ANY })))

export function decisionOn(value: Type): Type {
  return recordOf(
    Object.entries({ decision: enumOf(['approve', 'respond']), by: orNull(STRING), comment: orNull(STRING), value }),
  )
}

/** No writer has to have run, so what is known of the writes is tentative. */
export function stateType(reducer: Reducer, writes: Type[]): Type {
  if (reducer === 'sum') return NUMBER
  if (reducer === 'merge') return MAP
  return reducer === 'replace' ? tentative(orNull(union(writes))) : someOf(union(writes.map(flattened)))
}

export const WRITE_TYPES: Partial<Record<Reducer, Type>> = { sum: orNull(NUMBER), merge: orNull(MAP) }
