import { diff3Merge } from 'node-diff3'

const linesOf = (text: string): string[] => text.replace(/\r?\n$/, '').split(/\r?\n/)

/**
 * One text with both people's changes to `base`. Undefined if they changed the same lines in different ways.
 * Lines that both added at one place, such as a node each at the end, are all kept, theirs first.
 */
export function mergeTexts(base: string, mine: string, theirs: string): string | undefined {
  const lines: string[][] = []
  for (const { ok, conflict } of diff3Merge(linesOf(mine), linesOf(base), linesOf(theirs))) {
    if (conflict !== undefined && conflict.o.length > 0) return undefined
    lines.push(conflict === undefined ? (ok ?? []) : [...conflict.b, ...conflict.a])
  }
  const newline = theirs.includes('\r\n') ? '\r\n' : '\n'
  return lines.flat().join(newline) + newline
}
