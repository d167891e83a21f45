import { RE2JS } from 're2js'
import { messageOf } from '../../core/errors/thrown.js'
import type { Span } from '../../core/redaction/spans.js'

type Detector = (text: string) => Span[]

// Every repetition below is bounded, and every pattern starts only at a boundary, so matching is linear in the text.

/** The letter of an escape in JSON text, as in `\n`, is a boundary too. */
const START = String.raw`(?:\b|(?<=\\[nrt]))`
/** Digits that continue an id, a path or a decimal are not a number of their own. */
const NUMBER_START = String.raw`(?:(?<![\w/-]|\d\.)|(?<=\\[nrt]))`
const NUMBER_END = String.raw`(?![A-Za-z0-9_]|[-.]\d|-[A-Za-z])`

const KEY_SHAPES = [
  /(?<!\w-)sk-(?=[\w-]{0,200}\d)[\w-]{20,300}/,
  /[sr]k_(?:live|test)_[A-Za-z0-9]{16,200}/,
  /whsec_[A-Za-z0-9+/=]{24,200}/,
  /gh[pousr]_[A-Za-z0-9]{30,255}/,
  /github_pat_\w{30,255}/,
  /glpat-[\w-]{20,100}/,
  /(?:npm|hf)_[A-Za-z0-9]{30,100}/,
  /xox[abeprs]-[A-Za-z0-9-]{10,200}/,
  /A[KS]IA[A-Z0-9]{16}\b/,
  /AIza[\w-]{35}/,
  /(?<!-)eyJ[\w-]{8,1000}\.eyJ[\w-]{8,8000}\.[\w-]{8,1400}/,
].map(({ source }) => source)
const BEARER_TOKEN = /(?<=\bBearer )(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{20,2000}={0,2}/g
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[^-]|-(?!----)){1,10000}-----END [A-Z ]{0,20}PRIVATE KEY-----/g
const NOT_A_MAILBOX = /^git@|\.(?:png|jpe?g|gif|svg|webp|[cm]?js|tsx?|css|json|patch|tgz|service)$/i

const number = (shape: string): RegExp => new RegExp(`(?=[\\d(+])${NUMBER_START}(?:${shape})${NUMBER_END}`, 'g')
const word = (shape: string): RegExp => new RegExp(`${START}(?:${shape})`, 'g')

/** Where two overlap, the one that starts first names the whole; then the longer; then the earlier in this list. */
export const BUILT_IN_DETECTORS: Detector[] = [
  matching('KEY', PRIVATE_KEY),
  matching('KEY', word(KEY_SHAPES.join('|'))),
  matching('KEY', BEARER_TOKEN),
  emails,
  matching(
    'CARD',
    number(String.raw`[2-6]\d{12,18}|[2-6]\d{3}([ -])\d{4}\1\d{4}\1\d{4}|3\d{3}([ -])\d{6}\2\d{4,5}`),
    isCard,
  ),
  // A US social security number, and a UK national insurance number.
  matching('NATIONAL_ID', number(String.raw`(?!000|666|9)\d{3}-(?!00)\d{2}-(?!0000)\d{4}`)),
  matching('NATIONAL_ID', word(String.raw`[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D]\b`)),
  matching('NATIONAL_ID', number(String.raw`[1-9]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{4}[\dXx]`), isChineseId),
  matching(
    'PHONE',
    number(String.raw`\+[1-9]\d{0,14}(?:[ .-]?\(\d{1,4}\) ?\d{1,8})?(?:[ .-]\d{1,10}){0,5}`),
    isInternational,
  ),
  matching('PHONE', number(String.raw`(?:1[ -])?(?:\([2-9]\d\d\) ?\d{3}[ .-]|[2-9]\d\d([.-])\d{3}\1)\d{4}`)),
  matching(
    'PHONE',
    number(String.raw`0[1-9]\d{1,3} \d{3,4} ?\d{3,4}|0[1-9](?: \d\d){4}`),
    (text) => digitsOf(text).length >= 10,
  ),
]

/** The operator's pattern, matched without backtracking. Throws if that cannot be done. */
export function patternDetector(name: string, pattern: string | RegExp): Detector {
  const kind = name.toUpperCase().replace(/[^A-Z0-9]+/g, '_')
  const flags = typeof pattern === 'string' ? '' : pattern.flags.replace(/[^ims]/g, '')
  let regex: RE2JS
  try {
    const source = RE2JS.translateRegExp(typeof pattern === 'string' ? pattern : pattern.source)
    regex = RE2JS.compile(flags ? `(?${flags})${source}` : source)
  } catch (error) {
    const advice = 'Look-around and back-references are not supported.'
    throw new Error(`redaction.patterns.${name} cannot be used: ${messageOf(error)}. ${advice}`, { cause: error })
  }
  return (text) => {
    const spans: Span[] = []
    for (const matcher = regex.matcher(text); matcher.find(); ) {
      if (matcher.end() > matcher.start()) spans.push({ start: matcher.start(), end: matcher.end(), kind })
    }
    return spans
  }
}

function matching(kind: string, pattern: RegExp, confirm: (match: string) => boolean = () => true): Detector {
  return (text) => {
    const spans: Span[] = []
    for (const { 0: match, index } of text.matchAll(pattern)) {
      if (confirm(match)) spans.push({ start: index, end: index + match.length, kind })
    }
    return spans
  }
}

/** Looks back from each `@`, which is far cheaper than trying every word as the start of an address. */
function emails(text: string): Span[] {
  const address =
    /@(?<=([\w\p{sc=Latin}][\w\p{sc=Latin}.%+'-]{0,63})@)(?:[\p{sc=Latin}\d-]{1,63}\.){1,8}[A-Za-z]{2,24}(?![A-Za-z])/gu
  const spans: Span[] = []
  for (const { 0: domain, 1: mailbox = '', index } of text.matchAll(address)) {
    const first = index - mailbox.length
    const start = text[first - 1] === '\\' && /^[nrt]./.test(mailbox) ? first + 1 : first
    if (!NOT_A_MAILBOX.test(`${mailbox}${domain}`)) spans.push({ start, end: index + domain.length, kind: 'EMAIL' })
  }
  return spans
}

function digitsOf(text: string): number[] {
  return [...text.replace(/\D/g, '')].map(Number)
}

/** One number in ten passes the Luhn check by chance, so an issuer's prefix and length are required as well. */
function isCard(text: string): boolean {
  const digits = digitsOf(text)
  const issued = /^(?:4\d{15}|(?:5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{17})$/
  const doubled = (digit: number): number => (digit < 5 ? digit * 2 : digit * 2 - 9)
  const sum = digits.toReversed().reduce((total, digit, place) => total + (place % 2 ? doubled(digit) : digit), 0)
  return sum % 10 === 0 && issued.test(digits.join(''))
}

/** ISO 7064 MOD 11-2. */
function isChineseId(text: string): boolean {
  const values = [...text].map((symbol) => (/\d/.test(symbol) ? Number(symbol) : 10))
  return values.reduce((sum, value) => (sum * 2 + value) % 11, 0) === 1
}

/** Not a signed amount, such as +1234567.89, nor a date on an added line of a diff. */
function isInternational(text: string): boolean {
  const { length } = digitsOf(text)
  return length >= 9 && length <= 20 && !/^\+\d+\.\d+$|^\+\d{4}-\d\d-\d\d/.test(text)
}
