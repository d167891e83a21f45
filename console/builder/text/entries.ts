// The splices that add entries to a mapping or a list, take them out, or swap them.

import type { Json } from '../../types.js'
import { columnOf, type Entry, lineEnd, lineStart, skip, startsLine, topOf } from './layout.js'
import type { Splice } from './splices.js'
import type { Source } from './values.js'
import { writeEntry, writeInline, writeKey } from './write.js'

/** Comments above `floor` are not about the first entry. */
export type Collection = { entries: Entry[]; flow: boolean; floor: number }
/** It goes after the entry `after`, which stays, or else first. */
export type Addition = { after: Entry | undefined; key?: string; value: Json }

const SPACE = /\s*/y

function top(text: string, { entries, floor }: Collection, entry: Entry): number {
  return topOf(text, entry, entries[entries.indexOf(entry) - 1]?.end ?? floor)
}

/** What is left of the gap between two entries in brackets, once one of them has gone: its comments. */
function commentsIn(gap: string): string {
  return gap.includes('#') ? gap.replace(/^((?:\s|#.*\n)*),/, '$1') : ''
}

/** At least one entry has to stay. A comment right above an entry, or on its lines, goes with it. */
export function removeEntries({ text }: Source, collection: Collection, gone: Set<Entry>): Splice[] {
  const { entries, flow } = collection
  const firstKept = entries.findIndex((entry) => !gone.has(entry))
  return entries.flatMap((entry, index): Splice[] => {
    if (!gone.has(entry)) return []
    const [previous, next] = [entries[index - 1], entries[index + 1]]
    if (index < firstKept && next) {
      return flow
        ? [{ from: entry.start, to: next.start, insert: commentsIn(text.slice(entry.end, next.start)) }]
        : [{ from: top(text, collection, entry), to: skip(text, lineEnd(text, entry.end), SPACE), insert: '' }]
    }
    const floor = previous?.end ?? 0
    if (flow) return [{ from: floor, to: entry.end, insert: commentsIn(text.slice(floor, entry.start)) }]
    const to = lineEnd(text, entry.end)
    const from = lineStart(text, top(text, collection, entry)) - 1
    // The blank lines above it go too, unless the next entry would then lose its only ones.
    const isFollowed = next !== undefined && text[to + 1] !== '\n'
    const above = lineEnd(text, floor + text.slice(floor, from).trimEnd().length)
    return [{ from: isFollowed ? from : above, to, insert: '' }]
  })
}

export function addEntry({ text, style }: Source, collection: Collection, { after, key, value }: Addition): Splice {
  const { entries, flow } = collection
  const [first] = entries
  const neighbour = after ?? first
  if (first === undefined || neighbour === undefined) throw new Error('An empty collection is written anew')
  const column = columnOf(text, neighbour.start)
  const newLine = `\n${' '.repeat(column)}`
  const at = (offset: number, insert: string): Splice => ({ from: offset, to: offset, insert })
  if (flow) {
    const written = (key === undefined ? '' : `${writeKey(key, style)}: `) + writeInline(value, style, true)
    const comma = startsLine(text, neighbour.start) ? `,${newLine}` : ', '
    return after ? at(after.end, comma + written) : at(first.start, written + comma)
  }
  const written = writeEntry(key, value, style, column)
  if (!after) return at(top(text, collection, first), written + newLine)
  const isSpaced = entries
    .slice(1)
    .some((entry, index) => text.slice(entries[index]?.end, entry.start).includes('\n\n'))
  const standsApart = isSpaced && (written.includes('\n') || text.slice(after.start, after.end).includes('\n'))
  return at(lineEnd(text, after.end), (standsApart ? '\n' : '') + newLine + written)
}

/** Each takes its comments along. */
export function swapEntries({ text }: Source, collection: Collection, one: Entry, other: Entry): Splice[] {
  const spanOf = (entry: Entry): [number, number] =>
    collection.flow ? [entry.start, entry.end] : [top(text, collection, entry), lineEnd(text, entry.end)]
  const [a, b] = [spanOf(one), spanOf(other)]
  return [
    { from: a[0], to: a[1], insert: text.slice(...b) },
    { from: b[0], to: b[1], insert: text.slice(...a) },
  ]
}
