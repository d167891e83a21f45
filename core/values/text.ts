/** The first `length` UTF-16 units of `text`, never ending on half of a surrogate pair. */
export function head(text: string, length: number): string {
  if (text.length <= length) return text
  return text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '')
}

/** Like `head`, and says how much was left out. */
export function abridge(text: string, length: number): string {
  const kept = head(text, length)
  return kept.length === text.length ? text : `${kept}… (${text.length - kept.length} more characters)`
}

const FAILURE_MESSAGE_LENGTH = 2000

/** For a Temporal failure's message, which bypasses the codec. Half a surrogate pair there would stop the worker. */
export function asFailureMessage(text: string): string {
  return abridge(text, FAILURE_MESSAGE_LENGTH).replace(/\p{Cs}/gu, '\uFFFD')
}

/** UTF-8, or UTF-16 as Windows tools write it. Older encodings cannot be told apart, so they give undefined. */
export function decodeUnicode(bytes: Uint8Array): string | undefined {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0)
  const encoding = mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8'
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    return undefined
  }
}

/** Postgres's text holds neither NUL nor half a surrogate pair, so these are replaced. */
export function storableText(text: string): string {
  return text.replaceAll('\0', '\u2400').replace(/\p{Cs}/gu, '\uFFFD')
}

/**
 * Text as it is compared in a search. It is not left to Postgres, whose idea of case depends on its locale. Going
 * through upper case makes ß match SS, and a final sigma is the same letter as any other.
 */
export function foldCase(text: string): string {
  return storableText(text.toUpperCase().toLowerCase().normalize().replaceAll('ς', 'σ'))
}
