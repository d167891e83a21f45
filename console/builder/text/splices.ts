// Editors and parsers see every line ending as `\n`. Their changes are carried over to the text as it was saved.

export type Splice = { from: number; to: number; insert: string }

export function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, '\n')
}

/** The splices must not overlap, and count in `withLineFeeds(text)`. New lines end as the text's first does. */
export function applySplices(text: string, splices: Splice[]): string {
  const ending = /\r\n?|\n/.exec(text)?.[0] ?? '\n'
  let [counted, offset] = [0, 0]
  const advanceTo = (position: number): number => {
    for (; counted < position; counted++) offset += text.startsWith('\r\n', offset) ? 2 : 1
    return offset
  }
  let result = ''
  for (const { from, to, insert } of splices.toSorted((a, b) => a.from - b.from || a.to - b.to)) {
    result += text.slice(offset, advanceTo(from)) + insert.replaceAll('\n', ending)
    advanceTo(to)
  }
  return result + text.slice(offset)
}

/** How many items two sequences share at their start, and how many more at their end. */
export function sharedEnds<Item>(
  one: ArrayLike<Item>,
  other: ArrayLike<Item>,
  same: (a: Item | undefined, b: Item | undefined) => boolean = Object.is,
): [start: number, end: number] {
  const most = Math.min(one.length, other.length)
  let [start, end] = [0, 0]
  while (start < most && same(one[start], other[start])) start++
  while (start + end < most && same(one[one.length - 1 - end], other[other.length - 1 - end])) end++
  return [start, end]
}

/** The one splice that turns `before` into `after`. */
export function difference(before: string, after: string): Splice {
  const [start, end] = sharedEnds(before, after)
  return { from: start, to: before.length - end, insert: after.slice(start, after.length - end) }
}
