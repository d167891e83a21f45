import { DURATION_HINT, parseDuration } from '../values/duration.js'
import { isJsonObject, type Json } from '../values/json.js'
import { exactNumber, isDecimal } from '../values/numbers.js'
import { abridge } from '../values/text.js'
import { Fault } from './errors.js'
import { LIST_FUNCTIONS } from './lists.js'
import type { Meter } from './meter.js'
import { lengthOf, STRING_FUNCTIONS } from './strings.js'
import type { Builtin } from './term.js'
import { isTime, printTime, readTime } from './time.js'
import {
  asBool,
  asMap,
  asNumber,
  asString,
  exact,
  keysOf,
  mismatch,
  print,
  sortedKeysOf,
  typeOf,
  unsigned,
} from './values.js'

function unary(run: (value: Json, meter: Meter) => Json): Builtin {
  return { arity: [1, 1], run: ([value = null], meter) => run(value, meter) }
}

function unreadable(text: string, as: string): Fault {
  return new Fault(`cannot read ${JSON.stringify(abridge(text, 40))} as ${as}`)
}

function toNumber(value: Json): number {
  if (typeof value !== 'string') return asNumber(value)
  const text = value.trim()
  if (value.length > 64 || !isDecimal(text)) throw unreadable(value, 'a number')
  // Whoever asks for a number accepts that a long fraction is rounded, but not that an id becomes another.
  return exactNumber(text) ?? exact(Number(text))
}

function toBool(value: Json): boolean {
  if (typeof value !== 'string') return asBool(value)
  if (!/^(true|false)$/i.test(value)) throw unreadable(value, 'true or false')
  return value.toLowerCase() === 'true'
}

function size(value: Json, meter: Meter): number {
  if (typeof value === 'string') return lengthOf(value, meter)
  if (Array.isArray(value)) return value.length
  if (isJsonObject(value)) return keysOf(value, meter).length
  throw mismatch('a string, a list or a map', value)
}

function timestamp(value: Json, meter: Meter): number {
  if (typeof value === 'number') return value
  meter.spend(10)
  const seconds = readTime(asString(value))
  if (seconds === undefined) throw unreadable(asString(value), 'a time that exists, such as 2030-01-31T09:00:00Z')
  return seconds
}

/** What `string` does with a value that is known to be a time. */
export const PRINT_TIME: Builtin = unary((value) => {
  if (isTime(asNumber(value))) return printTime(asNumber(value))
  throw new Fault(`${value} seconds is no time in the years 0 to 9999; divide milliseconds by 1000`)
})

function duration(value: Json, meter: Meter): number {
  meter.spend(100)
  const ms = parseDuration(asString(value))
  if (ms === undefined) throw unreadable(asString(value), `a duration: ${DURATION_HINT}`)
  return ms / 1000
}

export const FUNCTIONS: Readonly<Record<string, Builtin>> = {
  ...STRING_FUNCTIONS,
  ...LIST_FUNCTIONS,
  size: unary(size),
  type: unary(typeOf),
  dyn: unary((value) => value),
  string: unary((value, meter) => (typeof value === 'string' ? value : print(value, meter))),
  json: unary((value, meter) => {
    meter.spendOnValue(value)
    const text = JSON.stringify(value)
    // Escapes make text up to six times as long as what was paid for.
    meter.spendOnText(text.length)
    return text
  }),
  bool: unary(toBool),
  double: unary(toNumber),
  int: unary((value) => exact(Math.trunc(toNumber(value)))),
  abs: unary((value) => Math.abs(asNumber(value))),
  floor: unary((value) => unsigned(Math.floor(asNumber(value)))),
  ceil: unary((value) => unsigned(Math.ceil(asNumber(value)))),
  round: unary((value) => unsigned(Math.sign(asNumber(value)) * Math.round(Math.abs(asNumber(value))))),
  keys: unary((value, meter) => sortedKeysOf(asMap(value), meter)),
  values: unary((value, meter) => sortedKeysOf(asMap(value), meter).map((key) => asMap(value)[key] ?? null)),
  timestamp: unary(timestamp),
  duration: unary(duration),
}
