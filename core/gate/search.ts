// The text that an approval is found by.

import type { Approval } from '../contract/approval.js'
import type { Json } from '../values/json.js'
import { foldCase, head } from '../values/text.js'

/** For each of the title, the arguments and what is shown. A search reads all of it, and they may be megabytes. */
const SEARCHED_CHARACTERS = 50_000

/** Names and values as a person reads them, without the quotes and escapes of JSON. */
function* textsIn(value: Json | undefined): Generator<string> {
  if (value === null || value === undefined) return
  if (typeof value !== 'object') yield String(value)
  else if (Array.isArray(value)) for (const item of value) yield* textsIn(item)
  else for (const entry of Object.entries(value)) yield* textsIn(entry)
}

function beginningOf(value: Json): string {
  let text = ''
  for (const part of textsIn(value)) {
    if (text.length >= SEARCHED_CHARACTERS) break
    text += `${head(part, SEARCHED_CHARACTERS - text.length)}\n`
  }
  return text
}

export function searchTextOf({ title, tool, node, args, show }: Approval): string {
  return foldCase([title, tool, node, args, show].map(beginningOf).join(''))
}

/** An approval matches if its text holds each of these. */
export function searchWordsOf(query: string): string[] {
  return foldCase(query).split(/\s+/).filter(Boolean)
}
