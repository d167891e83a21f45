import { head } from '../../core/values/text.js'
import type { OfferedTool } from '../models/types.js'
import { lengthWithin, textTokens } from './estimate.js'
import { COSTLIEST_HANDLE } from './handles.js'

const SMALLEST_LIMIT = 200
const LIMIT_FOR_UNKNOWN_WINDOW = 13_000
/** Where a page may end, best first: after a line, in plain text or in JSON, after a string in JSON, or after a word. */
const BREAKS = ['\n', '\\n', '",', ' ']
const LONGEST_STEP_BACK = 300
/** However many results one turn has, together they take no more room than this many long ones. So do their files. */
export const LONG_RESULTS_PER_TURN = 4

export const READ_RESULT: OfferedTool = {
  name: 'read_result',
  description: 'Reads more of a tool result that was too long to show whole.',
  input: {
    type: 'object',
    properties: {
      handle: { type: 'string', description: 'The handle in the note at the end of the result.' },
      offset: { type: 'integer', minimum: 0, description: 'The character to start from.' },
    },
    required: ['handle', 'offset'],
    additionalProperties: false,
  },
}

/** How many tokens of one result a model is shown at a time: an eighth of its window. */
export function resultLimit(window: number | undefined): number {
  if (window === undefined) return LIMIT_FOR_UNKNOWN_WINDOW
  return Math.max(SMALLEST_LIMIT, Math.floor(window / 8))
}

/** How many tokens a model is first shown of each file, when the results of one turn hold `count` files. */
export function fileLimit(window: number | undefined, count: number): number {
  return Math.max(SMALLEST_LIMIT, Math.floor(resultLimit(window) * Math.min(1, LONG_RESULTS_PER_TURN / count)))
}

export function headOfResult(text: string, handle: string, limit: number): string {
  return lengthWithin(text, limit) === text.length ? text : pageOfResult(text, handle, 0, limit)
}

/** Half an amount reads as another amount, and redaction does not know half an address or half a secret. */
function toLastBreak(page: string): string {
  const earliest = Math.max(page.length / 2, page.length - LONGEST_STEP_BACK)
  const ends = BREAKS.map((mark) => page.lastIndexOf(mark) + mark.length)
  return page.slice(
    0,
    ends.find((end) => end > earliest),
  )
}

/** A page and its note together stay within `limit`, so a page is never itself a long result. */
export function pageOfResult(text: string, handle: string, offset: number, limit: number): string {
  let start = Math.max(0, Math.floor(offset) || 0)
  if (start >= text.length) return `[Nothing at offset ${start}: the result has ${text.length} characters.]`
  if ((text.codePointAt(start - 1) ?? 0) > 0xffff) start--
  const note = (end: number, next: string) => `\n\n[Characters ${start} to ${end} of ${text.length}. ${next}]`
  const readOn = (end: number, named: string = handle) =>
    `For more, call ${READ_RESULT.name} with ${JSON.stringify({ handle: named, offset: end })}.`
  const room = limit - textTokens(note(text.length, readOn(text.length, handle.replace(/^\w+/, COSTLIEST_HANDLE))))
  const rest = text.slice(start)
  const fitting = head(rest, Math.max(2, lengthWithin(rest, room)))
  const page = fitting.length < rest.length ? toLastBreak(fitting) : fitting
  const end = start + page.length
  return page + note(end, end < text.length ? readOn(end) : 'This is the end.')
}
