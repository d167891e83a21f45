// Splits text into whole numbers, ids and words, so that 100 is not found in 1000 or in A-100.

import { isJsonObject, type Json, type JsonObject } from '../values/json.js'
import type { Path } from '../values/path.js'

// Scripts that are written without spaces are left out, as a number stands right among their letters.
const LETTER = String.raw`[\p{Script=Latin}\p{Script=Greek}\p{Script=Cyrillic}\d_]`
const SIGN = String.raw`(?:(?<![\p{L}\d)-])-(?=\d))?`
// Within a list, such as [100,200], a comma separates numbers.
const GROUPED = String.raw`(?<![\[,])\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!${LETTER}|\]|[,.]\d)`
const JOINT = String.raw`(?:[-.@+]|(?<=\d)[:/](?=\d))`
const TOKEN = new RegExp(`${SIGN}(?:${GROUPED}|${LETTER}+(?:${JOINT}${LETTER}+)*)`, 'gu')
const ESCAPED_SPACE = /\\[nrt]/g
const ID_FIELD = /(^|[_-])(ids?|IDS?)$|[a-z](Id|ID)s?$/

export function wordsIn(text: string): string[] {
  return text.replace(ESCAPED_SPACE, ' ').match(TOKEN) ?? []
}

/** Equal for two spellings of one value. It stays text, so a long number loses no digits. */
export function tokenOf(word: string | number): string {
  const token = String(word).toLowerCase().replaceAll(',', '')
  const [, whole, fraction] = /^(-?\d+)(\.\d*[1-9])?\.?0*$/.exec(/^-?\d+\.\d{1,30}$/.test(token) ? token : '') ?? []
  return whole === undefined ? token : whole + (fraction ?? '')
}

/** A number or an id in a call's arguments. */
export type Mention = { path: Path; value: string | number; inProse: boolean }

function mentionsInText(text: string, path: Path): Mention[] {
  const inProse = /\s/.test(text.trim())
  const field = path.findLast((step) => typeof step === 'string') ?? ''
  const isId = (word: string): boolean =>
    /[\d@]/.test(word) || (!inProse && (ID_FIELD.test(field) || word.includes('.') || /^[A-Z]{5,}$/.test(text)))
  return [...new Set(wordsIn(text).filter(isId))].map((value) => ({ path, value, inProse }))
}

function mentionsAt(value: Json, path: Path): Mention[] {
  if (typeof value === 'number') return [{ path, value, inProse: false }]
  if (typeof value === 'string') return mentionsInText(value, path)
  if (Array.isArray(value)) return value.flatMap((item, index) => mentionsAt(item, [...path, index]))
  return isJsonObject(value) ? Object.entries(value).flatMap(([key, item]) => mentionsAt(item, [...path, key])) : []
}

/** Those that are arguments by themselves come first, as a long text may hold more than are traced. */
export function mentionsIn(args: JsonObject): Mention[] {
  return mentionsAt(args, []).sort((one, other) => Number(one.inProse) - Number(other.inProse))
}
