import { lengthOf, linesOf, type Span } from './layout.js'

const MIN_LINES = 4
const MIN_LINE_LENGTH = 24

/**
 * Cuts a page into blocks that are read one after another. It cuts only between columns of running text that the file
 * itself writes one after the other. Whatever else stands side by side may be a table, and stays in its rows.
 */
export function splitColumns(spans: Span[]): Span[][] {
  const jumpsUp = spans.flatMap(({ baseline, size }, index) =>
    (spans[index - 1]?.baseline ?? baseline) - baseline > 2 * size ? [index] : [],
  )
  const cuts = new Set([0, spans.length])
  for (const [nth, jump] of jumpsUp.entries()) {
    const { baseline: top, size, left: indented } = spans[jump] as Span
    const earlier = spans.slice(jumpsUp[nth - 1] ?? 0, jump)
    const isOutside = (span: Span): boolean => span.baseline < top - 2 * size || span.left + span.width > indented
    const first = earlier.slice(earlier.findLastIndex(isOutside) + 1)
    const gutter = first.reduce((right, { left, width }) => Math.max(right, left + width), Number.NEGATIVE_INFINITY)
    const later = spans.slice(jump, jumpsUp[nth + 1])
    const end = later.findIndex(({ left }) => left < gutter)
    const second = end < 0 ? later : later.slice(0, end)

    const [one, other] = [proseWidth(first, MIN_LINES), proseWidth(second, 2)]
    if (one === undefined || other === undefined || Math.abs(one - other) > 0.2 * one) continue
    for (const cut of [jump - first.length, jump, jump + second.length]) cuts.add(cut)
  }
  const sorted = [...cuts].sort((a, b) => a - b)
  return sorted.slice(1).map((cut, index) => spans.slice(sorted[index], cut))
}

/** The width of a block in which at least half of the lines are long and fill it, as those of paragraphs do. */
function proseWidth(spans: Span[], minLines: number): number | undefined {
  const lines = linesOf(spans).map(({ cells }) => ({
    width: (cells.at(-1)?.right ?? 0) - (cells[0]?.left ?? 0),
    length: cells.reduce((sum, { text }) => sum + lengthOf(text), 0),
    longest: cells.reduce((most, { left, right }) => Math.max(most, right - left), 0),
  }))
  const width = lines.reduce((most, line) => Math.max(most, line.width), 0)
  const full = lines.filter(({ length, longest }) => length >= MIN_LINE_LENGTH && longest >= 0.75 * width)
  return lines.length >= minLines && full.length >= lines.length / 2 ? width : undefined
}
