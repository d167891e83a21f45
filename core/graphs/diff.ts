import { structuredPatch } from 'diff'
import type { GraphDiff } from '../contract/graph.js'

const CONTEXT_LINES = 3
/** The search takes time by the square of this. Texts that differ by more are shown as replaced whole. */
const MOST_CHANGED_LINES = 2000

/** A program sends its graph as JSON on one line, in which nobody could find a change. */
function laidOut(text: string): string {
  if (text.trim().includes('\n')) return text
  try {
    return JSON.stringify(JSON.parse(text), null, 2)
  } catch {
    return text
  }
}

function linesOf(text: string): string[] {
  return laidOut(text).replaceAll('\r\n', '\n').replace(/\n$/, '').split('\n')
}

/** Line endings do not count. */
export function diffTexts(before: string, after: string): GraphDiff['hunks'] {
  const [was, is] = [linesOf(before), linesOf(after)]
  const options = { context: CONTEXT_LINES, maxEditLength: MOST_CHANGED_LINES }
  const patch = structuredPatch('', '', `${was.join('\n')}\n`, `${is.join('\n')}\n`, '', '', options)
  if (patch !== undefined) return patch.hunks
  const lines = [...was.map((line) => `-${line}`), ...is.map((line) => `+${line}`)]
  return [{ oldStart: 1, oldLines: was.length, newStart: 1, newLines: is.length, lines }]
}
