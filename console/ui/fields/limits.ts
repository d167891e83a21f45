// What is wrong with a value, in words that say what to do. Patterns and formats are left to the server.

import { exactNumber, isDecimal, isMultipleOf } from '../../../sdk/values.js'
import { plural } from '../../format.js'
import type { Json, JsonObject } from '../../types.js'

/** The browser's own number field changes under the wheel, and drops characters, so that 12,50 becomes 1250. */
export function problemWithNumber(text: string): string | undefined {
  if (text.includes(',')) return 'Write decimals with a point and leave out other separators, as in 1250.50.'
  if (!isDecimal(text)) return 'Write a number, such as 12 or 12.50.'
  return exactNumber(text) === undefined ? 'This number has too many digits to be sent exactly.' : undefined
}

type Limit = [keyword: string, holds: (amount: number, limit: number) => boolean, words: (limit: number) => string]

const atLeast = (amount: number, limit: number): boolean => amount >= limit
const atMost = (amount: number, limit: number): boolean => amount <= limit

const OF_NUMBER: Limit[] = [
  ['minimum', atLeast, (limit) => `Write ${limit} or more.`],
  ['maximum', atMost, (limit) => `Write ${limit} or less.`],
  ['exclusiveMinimum', (amount, limit) => amount > limit, (limit) => `Write more than ${limit}.`],
  ['exclusiveMaximum', (amount, limit) => amount < limit, (limit) => `Write less than ${limit}.`],
  [
    'multipleOf',
    (amount, step) => step <= 0 || isMultipleOf(step, amount),
    (step) => `Write a number in steps of ${step}.`,
  ],
]
const OF_TEXT: Limit[] = [
  ['minLength', atLeast, (limit) => `Write at least ${plural(limit, 'character')}.`],
  ['maxLength', atMost, (limit) => `Write at most ${plural(limit, 'character')}.`],
]
const OF_LIST: Limit[] = [
  ['minItems', atLeast, (limit) => `Give at least ${plural(limit, 'item')}.`],
  ['maxItems', atMost, (limit) => `Give at most ${plural(limit, 'item')}.`],
]
const OF_FIELDS: Limit[] = [
  ['minProperties', atLeast, (limit) => `Fill in at least ${plural(limit, 'field')}.`],
  ['maxProperties', atMost, (limit) => `Fill in at most ${plural(limit, 'field')}.`],
]

export function brokenLimit(schema: JsonObject, value: Json): string | undefined {
  const firstOf = (limits: Limit[], amount: number): string | undefined => {
    for (const [keyword, holds, words] of limits) {
      const limit = schema[keyword]
      if (typeof limit === 'number' && !holds(amount, limit)) return words(limit)
    }
    return undefined
  }
  if (typeof value === 'number')
    return schema.type === 'integer' && !Number.isInteger(value) ? 'Write a whole number.' : firstOf(OF_NUMBER, value)
  if (typeof value === 'string') return firstOf(OF_TEXT, [...value].length)
  if (typeof value !== 'object' || value === null) return undefined
  return firstOf(Array.isArray(value) ? OF_LIST : OF_FIELDS, Object.keys(value).length)
}
