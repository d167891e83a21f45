import { createHmac } from 'node:crypto'
import { occurrences, replaceSpans } from '../../core/redaction/spans.js'
import { escapedInJson, secretHider } from '../../core/redaction/spellings.js'
import { isJsonObject, type Json, own } from '../../core/values/json.js'
import { BUILT_IN_DETECTORS, patternDetector } from './detectors.js'

/** Originals by placeholder. It never holds a configured secret. */
export type Found = Record<string, string>

interface RedactorOptions {
  secrets: string[]
  patterns?: Record<string, string | RegExp>
  /** The same on every worker, and secret: with it, a guessed value can be checked against its placeholder. */
  key: string | Uint8Array
}

export interface Redactor {
  /** Replaces the configured secrets, and with `personal` also personal data, keys and the operator's patterns. */
  redact(text: string, options: { personal: boolean }): { text: string; found: Found }
  /** For errors and logs: replaces only the configured secrets. */
  hideSecrets(text: string): string
  /** For what cannot be redacted, such as the image of a page with this text. */
  holdsSecret(text: string): boolean
  restore(value: Json, found: Found): Json
}

const PLACEHOLDER = /\[[A-Z0-9_]{1,100}_[0-9a-f]{12}\]/g

export function createRedactor({ secrets, patterns = {}, key }: RedactorOptions): Redactor {
  const placeholderOf = (kind: string, value: string): string =>
    `[${kind}_${createHmac('sha256', key).update(value).digest('hex').slice(0, 12)}]`
  const hideSecrets = secretHider(secrets, (secret) => placeholderOf('SECRET', secret))
  const operators = Object.entries(patterns).map(([name, pattern]) => patternDetector(name, pattern))
  const detectors = [...operators, ...BUILT_IN_DETECTORS]

  function redact(text: string, { personal }: { personal: boolean }): { text: string; found: Found } {
    const withoutSecrets = hideSecrets(text)
    const found: Found = {}
    if (!personal) return { text: withoutSecrets, found }

    // With placeholders blanked out, redacting twice changes nothing.
    const searched = withoutPlaceholders(withoutSecrets)
    const spans = detectors.flatMap((detect) => detect(searched))
    const redacted = replaceSpans(withoutSecrets, spans, (kind, original) => {
      const placeholder = placeholderOf(kind, original)
      found[placeholder] = original
      return placeholder
    })
    return { text: redacted, found }
  }
  return { redact, hideSecrets, holdsSecret: (text) => hideSecrets(text) !== text, restore }
}

/** Puts the originals back into every string and key. Unknown placeholders stay as they are. */
export function restore(value: Json, found: Found): Json {
  const inText = (text: string): string => text.replace(PLACEHOLDER, (match) => own(found, match) ?? match)
  // Models sometimes take the brackets for punctuation.
  if (typeof value === 'string') return own(found, `[${value}]`) ?? inText(value)
  if (Array.isArray(value)) return value.map((item) => restore(item, found))
  if (!isJsonObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [inText(name), restore(item, found)]))
}

/** Hides values that were found elsewhere, in places where no detector knows them, such as JSON-escaped. */
export function conceal(text: string, found: Found): string {
  const searched = withoutPlaceholders(text)
  const spans = Object.entries(found).flatMap(([placeholder, original]) =>
    [...new Set([original, escapedInJson(original)])].flatMap((spelling) =>
      occurrences(searched, spelling, placeholder),
    ),
  )
  return replaceSpans(text, spans, (placeholder) => placeholder)
}

function withoutPlaceholders(text: string): string {
  return text.replace(PLACEHOLDER, (placeholder) => '\n'.repeat(placeholder.length))
}
