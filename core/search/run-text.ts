// The text that a run is found by, and the terms of a search.

import type { Json, JsonObject } from '../values/json.js'
import { foldCase, head } from '../values/text.js'

/** Short texts have room of their own, so that an order's number is found beside a document of any size. */
const LONGEST_SHORT_TEXT = 1000
/** For the short texts of one value, and again for its long ones. A search may have to read all that is kept. */
const ROOM = 100_000
const MOST_VALUES = 100_000
export const LONGEST_METADATA_VALUE = 500
const MOST_LABELS = 1000

/** Each name and value once, as a person reads it. The outer ones come first, as they say most about a run. */
function textsIn(root: Json): string[] {
  const texts = new Set<string>()
  const queue = [root]
  for (const value of queue) {
    if (value === null) continue
    if (typeof value !== 'object') texts.add(String(value))
    else {
      const members = Array.isArray(value) ? value : Object.entries(value).flat()
      for (const member of members.slice(0, MOST_VALUES - queue.length)) queue.push(member)
    }
  }
  return [...texts]
}

function firstThatFit(texts: string[]): string[] {
  let room = ROOM
  return texts.filter(({ length }) => {
    room -= length + 1
    return room >= 0
  })
}

/** They share the room. One that is longer than its share keeps its beginning and its end. */
function shortened(texts: string[]): string[] {
  const kept = texts.slice(0, ROOM / LONGEST_SHORT_TEXT).sort((a, b) => a.length - b.length)
  let room = ROOM
  return kept.flatMap((text, index) => {
    const share = Math.floor(room / (kept.length - index))
    room -= Math.min(share, text.length)
    return text.length <= share ? [text] : [head(text, share / 2), text.slice(-share / 2)]
  })
}

const comparable = (text: string): string => foldCase(text).replace(/\s+/g, ' ').trim()

/** One line for each text. No term holds a line break, so none can match across two. */
export function searchedTextOf(values: Json[]): string {
  const lines = values.map(textsIn).flatMap((texts) => {
    const long = texts.filter(({ length }) => length > LONGEST_SHORT_TEXT)
    return [...firstThatFit(texts.filter(({ length }) => length <= LONGEST_SHORT_TEXT)), ...shortened(long)]
  })
  return [...new Set(lines)].map(comparable).join('\n')
}

/** The words of a search, and its "phrases in quotes". Any other quote is part of its word. */
export function termsOf(search: string): string[] {
  const found = comparable(search).matchAll(/["“„]([^"“”]+)["”“](?= |$)|\S+/g)
  return [...new Set([...found].map(([word, phrase]) => phrase?.trim() || word))]
}

/** Fewer digits than this would match some run's id whenever a number is searched for. */
export function idPrefixIn([term, ...others]: string[]): string | undefined {
  return others.length === 0 && /^[\da-f-]{6,36}$/.test(term ?? '') ? term : undefined
}

/** Stands for one value in a run's metadata. As JSON, it fits any text column. */
export function metadataLabel(path: string, value: string): string {
  return JSON.stringify([path, value])
}

/** The path of a nested value has dots, and each item of a list counts as a value of the list's own path. */
export function metadataLabelsOf(metadata: JsonObject): string[] {
  const labels: string[] = []
  const queue = Object.entries(metadata).slice(0, MOST_LABELS)
  for (const [path, value] of queue) {
    if (typeof value !== 'object' || value === null) {
      if (String(value).length <= LONGEST_METADATA_VALUE) labels.push(metadataLabel(path, String(value)))
      continue
    }
    for (const [name, member] of Object.entries(value).slice(0, MOST_LABELS - queue.length))
      queue.push([Array.isArray(value) ? path : `${path}.${name}`, member])
  }
  return labels
}
