// A call's arguments as people are shown them, which is as the tool's schema reads them.

import { messageOf } from '../errors/thrown.js'
import { type Parsed, parseWith, type Refused, type Schema } from '../schema/standard.js'
import { canonicalJson, isJsonObject, type Json, type JsonObject, jsonCopy } from '../values/json.js'
import { valueAt } from '../values/path.js'

/** `parsed` says that `args` are all that the tool's schema made of them. They are not if it made, say, a Date. */
export type ShownArgs = { args: JsonObject; parsed: boolean }

function isPlain(value: unknown): boolean {
  if (typeof value === 'number') return Number.isFinite(value)
  if (typeof value !== 'object' || value === null) return value === null || ['string', 'boolean'].includes(typeof value)
  if (Array.isArray(value)) return value.every(isPlain)
  return Object.getPrototypeOf(value) === Object.prototype && Object.values(value).every(isPlain)
}

export function asShown(value: unknown, given: JsonObject): ShownArgs {
  return isJsonObject(value) && isPlain(value)
    ? { args: jsonCopy(value), parsed: true }
    : { args: given, parsed: false }
}

/** A schema's own code may throw, which counts as refusing the value. */
export function tryParse(schema: Schema, value: Json): Promise<Parsed> {
  return parseWith(schema, value).catch((error: unknown) => ({ problem: messageOf(error) }))
}

export async function readArgs(schema: Schema, given: JsonObject): Promise<ShownArgs | Refused> {
  const parsed = await tryParse(schema, jsonCopy(given))
  return 'problem' in parsed ? parsed : asShown(parsed.value, given)
}

type Part = Json | undefined

/** Compares two values part by part. Where `given` has no such part, `filledIn` says whether the two agree. */
function agree(
  a: Part,
  b: Part,
  given: Part,
  filledIn: (a: Part, b: Part, path: string[]) => boolean,
  path: string[] = [],
): boolean {
  if (given === undefined) return filledIn(a, b, path)
  const areAlike = (isJsonObject(a) && isJsonObject(b)) || (Array.isArray(a) && Array.isArray(b))
  if (!areAlike) return canonicalJson([a]) === canonicalJson([b]) && (a === undefined) === (b === undefined)
  const keys = [...new Set([...Object.keys(a), ...Object.keys(b)])]
  return keys.every((key) =>
    agree(valueAt(a, [key]), valueAt(b, [key]), valueAt(given, [key]), filledIn, [...path, key]),
  )
}

/** Whether the schema still reads `given` as it did. A default may be new each time, so any value of one will do. */
export function readsAlike(then: JsonObject, now: JsonObject, given: JsonObject): boolean {
  return agree(then, now, given, (a, b) => (a === undefined) === (b === undefined))
}

/** Whether whoever typed an edit has seen all that it comes to: each value is theirs, or the one that was shown. */
export function isAsTyped(read: JsonObject, typed: JsonObject, shown: JsonObject): boolean {
  return agree(read, typed, typed, (value, _, path) => canonicalJson([value]) === canonicalJson([valueAt(shown, path)]))
}
