import { occurrences, replaceSpans, type Span } from './spans.js'

/** A shorter piece of base64 would turn up by chance. */
const MIN_BASE64_LENGTH = 8
/** A shorter secret could be the end of one line and the start of the next by chance. */
const MIN_WRAPPED_LENGTH = 12
/** With the next line's indent, and also as it is written in JSON. */
const LINE_BREAK = /(?:\r?\n|(?:\\r)?\\n) */g

type Spelling = { spelling: string; placeholder: string }

export function escapedInJson(text: string): string {
  return JSON.stringify(text).slice(1, -1)
}

/** The spellings in which a secret turns up in logs, errors, URLs and headers. */
function spellingsOf(secret: string): string[] {
  const asAscii = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  const json = escapedInJson(secret)
  const asJson = [json, escapedInJson(json), json.replaceAll('/', '\\/'), json.replace(/[\u0080-\uffff]/g, asAscii)]

  const component = encodeURIComponent(Buffer.from(secret).toString())
  const inUrl = [
    component,
    component.replace(/[!'()*]/g, (symbol) => `%${symbol.charCodeAt(0).toString(16).toUpperCase()}`),
    new URLSearchParams({ v: secret }).toString().slice(2),
    Object.assign(new URL('http://localhost'), { password: secret }).password,
  ]
  const inLowerCaseUrl = inUrl.map((text) => text.replace(/%[0-9A-F]{2}/g, (code) => code.toLowerCase()))

  const base64 = base64Spellings(Buffer.from(secret)).filter((text) => text.length >= MIN_BASE64_LENGTH)
  const urlSafe = base64.map((text) => text.replaceAll('+', '-').replaceAll('/', '_'))
  return [...new Set([secret, ...asJson, ...inUrl, ...inLowerCaseUrl, ...base64, ...urlSafe])].filter(Boolean)
}

/** Inside longer data, as in `user:password`, a secret can start at any of three offsets, each with its own spelling. */
function base64Spellings(bytes: Buffer): string[] {
  const inside = [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64')
    return encoded.slice(Math.ceil((offset * 8) / 6), Math.floor(((offset + bytes.length) * 8) / 6))
  })
  return [bytes.toString('base64'), ...inside]
}

/** Where secrets run on from one line to the next, as a long key does in a PDF or an e-mail. */
function wrappedOccurrences(text: string, spellings: Spelling[]): Span[] {
  const joined = spellings.length === 0 ? text : text.replace(LINE_BREAK, '')
  if (joined.length === text.length) return []
  const hits = occurrencesOf(joined, spellings)
  const breaks = hits.length === 0 ? [] : [...text.matchAll(LINE_BREAK)]
  const inText = (at: number): number =>
    breaks.reduce((place, { index, 0: { length } }) => (index <= place ? place + length : place), at)
  return hits.map(({ start, end, kind }) => ({ start: inText(start), end: inText(end - 1) + 1, kind }))
}

function occurrencesOf(text: string, spellings: Spelling[]): Span[] {
  return spellings.flatMap(({ spelling, placeholder }) => occurrences(text, spelling, placeholder))
}

/** Gives a function that replaces each of the secrets, however it is spelt. */
export function secretHider(secrets: string[], placeholderOf: (secret: string) => string): (text: string) => string {
  // A secret read from a file often ends in a line break that it loses on the way.
  const spellings = [...new Set(secrets.map((secret) => secret.trim()))].flatMap((secret) =>
    spellingsOf(secret).map((spelling) => ({ spelling, placeholder: placeholderOf(secret) })),
  )
  const long = secrets
    .map((secret) => ({ spelling: secret.trim(), placeholder: placeholderOf(secret.trim()) }))
    .filter(({ spelling }) => spelling.length >= MIN_WRAPPED_LENGTH)
  const placeholderItself = (placeholder: string): string => placeholder
  return (text) => {
    const hidden = replaceSpans(text, occurrencesOf(text, spellings), placeholderItself)
    return replaceSpans(hidden, wrappedOccurrences(hidden, long), placeholderItself)
  }
}
