// Which failures have the same cause. Groups are stored, so a change here needs every run indexed again.

import { acrossItems } from '../compile/node-paths.js'
import type { Failure } from '../errors/failure.js'
import { digest } from '../values/digest.js'
import { head } from '../values/text.js'

const GAP = '…'
const READ_LENGTH = 2000
/** The end of a long message is mostly a body or a trace. A length in words does not depend on what was taken out. */
const MOST_WORDS = 60

/** What a check or a rule saw, and who rejected the run and why, are particular to one run. */
const PARTICULARS = /(?<= Saw: |\bRejected by ).*/s
const URL_PATH = /(?<=\b[a-z]+:\/\/[^\s/]+\/)[^\s"'<>)]+/g
/** Other scripts may have no spaces, so only their digits count as part of a word. */
const WORD = /[\w\p{Nd}%+-]+(?:(?:\.[\w+-]+)*@[\w-]+(?:\.[\w-]+)+)?/gu
/** An HTTP status names a cause: a retry may mend a 503, and will not mend a 401. */
const BEFORE_STATUS = /\b(?:HTTP|status(?: code)?)"?[:=]? ?$/i
/** Dates, amounts, addresses and lists of any length. */
const GAPS = /…(?:[.,:/ ]*…)+/g

function isIdentifier(word: string): boolean {
  if (/[\p{Nd}@]/u.test(word) || /^[a-f]{7,}$/i.test(word)) return true
  // A random id that happens to have no digit, such as cus_NffrFeUfNV, has more capitals than a name in camel case.
  const capitals = word.replace(/[^A-Z]/g, '').length
  return word.length >= 10 && /[a-z]/.test(word) && capitals >= word.length / 4
}

/** The message with a gap for each id, number and e-mail address. */
export function patternOf(message: string): string {
  const text = head(message, READ_LENGTH).replace(PARTICULARS, GAP).replace(URL_PATH, GAP)
  const masked = text.replace(WORD, (word: string, at: number) => {
    const isStatus = /^[1-5]\d\d$/.test(word) && BEFORE_STATUS.test(text.slice(Math.max(0, at - 20), at))
    return !isStatus && isIdentifier(word) ? GAP : word
  })
  const words = masked.trim().replace(/\s+/g, ' ').replace(GAPS, GAP).split(' ')
  return (words.length > MOST_WORDS ? [...words.slice(0, MOST_WORDS), GAP] : words).join(' ')
}

/** The same for runs of one graph that fail in the same way at the same node, in whichever item of a map. */
export function failureGroupOf(graph: string, { code, reason, node, message }: Failure): string {
  return digest(graph, code, reason ?? null, node && acrossItems(node), patternOf(message)).slice(0, 16)
}
