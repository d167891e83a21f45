// A line that tells one run's input from another's.

import { isJsonObject, type Json } from '../values/json.js'
import { head } from '../values/text.js'

const LENGTH = 160
/** A long field leaves room for those after it. */
const FIELD_LENGTH = 48
const DEEPEST = 5

function line(text: string, length: number): string {
  const start = head(text.trimStart(), 20 * length)
  const plain = start.replace(/[\s\p{Cc}]+/gu, ' ').replace(/\p{Cs}/gu, '\uFFFD')
  return plain.length > length || start.length < text.trim().length ? `${head(plain, length - 1)}…` : plain.trim()
}

/** The values inside it without their names, and a file by its name. */
function valuesIn(value: Json, length: number, depth = 0): string {
  if (value === null) return ''
  if (typeof value !== 'object') return line(String(value), length)
  if (isJsonObject(value) && typeof value.name === 'string' && ['id', 'type', 'size'].every((field) => field in value))
    return line(value.name, length)
  if (depth === DEEPEST) return '…'
  let text = ''
  for (const member of (Array.isArray(value) ? value : Object.values(value)).slice(0, length)) {
    if (text.length > length) break
    text = [text, valuesIn(member, length, depth + 1)].filter(Boolean).join(', ')
  }
  return line(text, length)
}

/** Such as `order: A-1042 · items: rope, chalk`. A summary is its own summary. */
export function summariseInput(input: Json): string {
  if (!isJsonObject(input)) return valuesIn(input, LENGTH)
  const fields = Object.entries(input).slice(0, LENGTH / 4)
  const length = Math.max(FIELD_LENGTH, Math.floor(LENGTH / fields.length))
  const parts = fields.flatMap(([name, value]) => {
    const text = valuesIn(value, length)
    return text === '' ? [] : [`${line(name, FIELD_LENGTH)}: ${text}`]
  })
  return line(parts.join(' · '), LENGTH)
}
