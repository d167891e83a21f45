// Writes new values as YAML, in the style of the examples: short collections on one line, and long text as a block.

import { readSource } from '../../../sdk/graph-text.js'
import { isObject, sameJson } from '../../json.js'
import type { Json } from '../../types.js'
import { isNodeType } from '../model/nodes.js'
import { sharedEnds } from './splices.js'

/** `json` keeps a JSON file one. `inline` puts each value on one line, which is right wherever it stands. */
export type Style = 'yaml' | 'inline' | 'json'
/** `head` follows the colon or the dash. `body` starts with a line break, and goes after any comment on that line. */
type Written = { head: string; body: string }

const LONGEST_INLINE = 80
/** Text in YAML 1.2, which Belay reads, but a boolean, a number or a date to tools that read 1.1. */
const AMBIGUOUS = /^(y|n|yes|no|on|off|<<|=|[\d\s:._+-]+)$/i
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\p{Cs}\u2028\u2029\ufeff\ufffd-\uffff]/gu

function readsAs(source: string, value: Json): boolean {
  const read = readSource(source)
  return 'value' in read && sameJson(read.value, value)
}

/** Whether the compiler reads exactly `text` from these characters. */
export function spells(written: string, text: string, inFlow: boolean): boolean {
  if (written.search(UNPRINTABLE) >= 0) return false
  return inFlow ? readsAs(`k: [${written}, 0]`, { k: [text, 0] }) : readsAs(`k: ${written}\n`, { k: text })
}

export function doubleQuoted(text: string): string {
  return JSON.stringify(text).replace(UNPRINTABLE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

function mayBePlain(text: string, inFlow: boolean): boolean {
  return !AMBIGUOUS.test(text) && !/[\n\t]/.test(text) && spells(text, text, inFlow)
}

export function writeKey(name: string, style: Style): string {
  return style !== 'json' && /^[\p{L}_$][\p{L}\p{N}_$.-]*$/u.test(name) && mayBePlain(name, true)
    ? name
    : doubleQuoted(name)
}

export function writeInline(value: Json, style: Style, inFlow: boolean): string {
  if (typeof value === 'string') return style !== 'json' && mayBePlain(value, inFlow) ? value : doubleQuoted(value)
  if (Array.isArray(value)) return `[${value.map((item) => writeInline(item, style, true)).join(', ')}]`
  if (!isObject(value)) return JSON.stringify(value)
  const fields = Object.entries(value).map(
    ([key, item]) => `${writeKey(key, style)}: ${writeInline(item, style, true)}`,
  )
  return fields.length === 0 ? '{}' : `{ ${fields.join(', ')} }`
}

/** Undefined for text that a block cannot hold exactly. */
export function writeLiteral(text: string, column: number): Written | undefined {
  const head = text.endsWith('\n') ? '|' : '|-'
  const lines = text.replace(/\n$/, '').split('\n')
  const body = lines.map((line) => (line === '' ? '\n' : `\n${' '.repeat(column)}${line}`)).join('')
  return text.trim() !== '' && spells(head + body, text, false) ? { head, body } : undefined
}

/** A node, or a schema that has a `type` and more, is easier to read and to extend with one field on each line. */
function fitsOneLine(value: Json): boolean {
  if (typeof value === 'string') return !value.includes('\n')
  if (typeof value !== 'object' || value === null) return true
  const items = Object.values(value)
  if (isObject(value) && 'type' in value && (items.length > 1 || isNodeType(value.type))) return false
  const isFlat = items.every((item) => !isObject(item) && fitsOneLine(item))
  return isFlat && JSON.stringify(value).length <= LONGEST_INLINE
}

/** The value of a key, or of a dash, that stands at `column` of a block. */
export function writeBlock(value: Json, style: Style, column: number, afterDash: boolean): Written {
  const inline = (): Written => ({ head: writeInline(value, style, false), body: '' })
  if (style !== 'yaml' || value === null || fitsOneLine(value)) return inline()
  if (typeof value === 'string') return writeLiteral(value, column + 2) ?? inline()
  const entries = Array.isArray(value)
    ? value.map((item) => writeEntry(undefined, item, style, column + 2))
    : Object.entries(value).map(([key, item]) => writeEntry(key, item, style, column + 2))
  const body = entries.map((entry) => `\n${' '.repeat(column + 2)}${entry}`).join('')
  if (!afterDash) return { head: '', body }
  const [head = ''] = body.trimStart().split('\n', 1)
  return { head, body: body.trimStart().slice(head.length) }
}

/** A key with its value, or without `key` an item, for a block at `column`. */
export function writeEntry(key: string | undefined, value: Json, style: Style, column: number): string {
  const { head, body } = writeBlock(value, style, column, key === undefined)
  return `${key === undefined ? '-' : `${writeKey(key, style)}:`}${head && ` ${head}`}${body}`
}

/**
 * Changes only the words that differ, so that text which is wrapped over several lines keeps its line breaks.
 * `written` is how `before` stands in the file. The caller has to check that the result spells `after`.
 */
export function reword(written: string, before: string, after: string): string {
  const [spelt = [], old = [], next = []] = [written, before, after].map((text) => text.trim().split(/(\s+)/))
  const [start, end] = sharedEnds(old, next)
  const words = next.map((word, index) => {
    const place = index < next.length - end ? index : index + old.length - next.length
    const isKept = index < start || index >= next.length - end || (old.length === next.length && word === old[index])
    return isKept ? spelt[place] : word
  })
  return written.replace(written.trim(), () => words.join(''))
}
