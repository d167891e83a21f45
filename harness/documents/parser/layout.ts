// Makes lines of the pieces of text on a page. What stands in one column of a table stays in one column of the text,
// since an amount under "Debit" differs from one under "Credit" only by its place.

import { groupBy } from '../../../core/collections/group-by.js'

/** A piece of text. `baseline` grows down the page, and `size` is the font's. */
export type Span = { text: string; left: number; width: number; baseline: number; size: number }
/** Spans with no more than a space between them. */
type Cell = { text: string; left: number; right: number }
type Line = { cells: Cell[]; baseline: number; size: number }

/** Gaps, in font sizes. */
const SPACE = 0.15
const CELL_GAP = 0.9
const PARAGRAPH_GAP = 1.9
const MAX_INDENT = 300
const RIGHT_TO_LEFT = /[\p{Script=Hebrew}\p{Script=Arabic}]/u
const DOUBLE_WIDTH = /[\u2E80-\uD7A3\uFF01-\uFF60]/g

/** In the places of a font with one width, where Chinese, Japanese and Korean characters take two. */
export function lengthOf(text: string): number {
  return text.length + (text.match(DOUBLE_WIDTH)?.length ?? 0)
}

export function linesOf(spans: Span[]): Line[] {
  const rows: { largest: Span; spans: Span[] }[] = []
  for (const span of spans.toSorted((one, other) => one.baseline - other.baseline)) {
    const row = rows.at(-1)
    if (row && isOnLineOf(row.largest, span)) {
      row.spans.push(span)
      if (span.size > row.largest.size) row.largest = span
    } else rows.push({ largest: span, spans: [span] })
  }
  return rows.map(({ largest: { baseline, size }, spans }) => ({ cells: cellsOf(spans), baseline, size }))
}

/** The smaller font decides, so that a large heading does not gather the lines beside it. */
function isOnLineOf(one: Span, other: Span): boolean {
  return Math.abs(one.baseline - other.baseline) <= 0.62 * Math.min(one.size, other.size)
}

function cellsOf(row: Span[]): Cell[] {
  const groups: Span[][] = []
  for (const span of row.sort((one, other) => one.left - other.left)) {
    const group = groups.at(-1)
    const last = group?.at(-1)
    // Bold type is sometimes made by printing the text twice.
    if (last?.text === span.text && span.left - last.left < Math.min(SPACE * span.size, last.width / 2)) continue
    if (group && last && Math.abs(gapBetween(last, span)) < CELL_GAP) group.push(span)
    else groups.push([span])
  }
  return groups.map((group) => ({
    text: join(group),
    left: group[0]?.left ?? 0,
    right: group.reduce((right, { left, width }) => Math.max(right, left + width), Number.NEGATIVE_INFINITY),
  }))
}

function gapBetween(one: Span, other: Span): number {
  const gap = Math.max(one.left, other.left) - Math.min(one.left + one.width, other.left + other.width)
  return gap / Math.min(one.size, other.size)
}

function join(group: Span[]): string {
  const spans = inReadingOrder(group)
  const parts = spans.map((span, index) => {
    const last = spans[index - 1]
    if (last === undefined) return span.text
    if (gapBetween(last, span) > SPACE) return ` ${span.text}`
    // Without the marks, 100 with the footnote 2 would read as 1002.
    if (isRaised(span, last)) return `^${span.text}`
    return isRaised(last, span) && /^\d/.test(span.text) ? ` ${span.text}` : span.text
  })
  return parts.join('').trim()
}

function isRaised(span: Span, beside: Span): boolean {
  return span.size < 0.9 * beside.size && beside.baseline - span.baseline > 0.2 * beside.size
}

/** In Hebrew and Arabic, numbers and Latin words among the rest still run from the left. */
function inReadingOrder(spans: Span[]): Span[] {
  const isBackwards = ({ text }: Span): boolean => RIGHT_TO_LEFT.test(text)
  if (!spans.some(isBackwards)) return spans
  const runs: Span[][] = []
  for (const span of spans) {
    const run = runs[0]
    if (run && !isBackwards(span) && !run.some(isBackwards)) run.push(span)
    else runs.unshift([span])
  }
  return runs.flat()
}

export function layOut(spans: Span[]): string {
  const lines = linesOf(spans)
  const starts = startsOf(lines)
  const texts = lines.map(({ cells, baseline, size }, index) => {
    const above = lines[index - 1]
    const apart = above !== undefined && baseline - above.baseline > PARAGRAPH_GAP * Math.min(size, above.size)
    let [text, length] = ['', 0]
    for (const cell of cells) {
      const padding = Math.max(text === '' ? 0 : 2, Math.min(starts.get(cell) ?? 0, MAX_INDENT) - length)
      text += ' '.repeat(padding) + cell.text
      length += padding + lengthOf(cell.text)
    }
    return apart ? `\n${text}` : text
  })
  return texts.join('\n')
}

/** Goes across the page from the left. A cell whose text needs more room than it had moves all that lie right of it. */
function startsOf(lines: Line[]): Map<Cell, number> {
  const cells = lines.flatMap((line) => line.cells).sort((one, other) => one.left - other.left)
  const widths = cells.map(({ text, left, right }) => (right - left) / lengthOf(text)).sort((a, b) => a - b)
  const characterWidth = Math.max(2, widths[widths.length >> 1] ?? 0)
  const before = new Map(lines.flatMap(({ cells }) => cells.map((cell, index) => [cell, cells[index - 1]] as const)))
  const starts = new Map<Cell, number>()
  const natural = (cell: Cell): number => Math.round((cell.left - (cells[0]?.left ?? 0)) / characterWidth)
  let shift = 0
  for (const column of groupBy(cells, natural).values()) {
    for (const cell of column) {
      const last = before.get(cell)
      if (last && starts.has(last))
        shift = Math.max(shift, (starts.get(last) ?? 0) + lengthOf(last.text) + 2 - natural(cell))
    }
    for (const cell of column) starts.set(cell, natural(cell) + shift)
  }
  return starts
}
