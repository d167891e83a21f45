// Whether a request of the browser may change the other system. One that may is held until it has passed a gate.

import type { BrowserConfig } from '../contract/browser.js'
import { matchesGlob } from '../values/glob.js'

export type RequestHead = { method: string; url: string; headers: Record<string, string> }

/** `add`, `new`, `create` and `edit` are left out, as such links open forms. */
const CHANGING_WORDS = new Set(
  `accept activate annul approve archive cancel confirm deactivate decline del disable discard drop enable insert mark
  merge pay publish refund reject reset restore revoke rm save send submit toggle transfer trash unpublish unsubscribe
  update void annuler borrar eliminar entfernen excluir loeschen löschen speichern stornieren supprimer`.split(/\s+/),
)
/** These also count at the start of a longer word, as in `deleteinvoice`, but not as in `deleted`. */
const CHANGING_STEM = /^(delete|destroy|erase|purge|remove)(?!e?d$|e?d[^aeiou])/
const STATIC_FILE = /\.(avif|css|gif|ico|jpe?g|m?js|otf|png|svg|ttf|webp|woff2?)$/i
const OVERRIDE_HEADER = /^x-(http-)?method(-override)?$/i
const OVERRIDE_FIELD = /(^|[?&])_(http)?method=(?!get\b|head\b)/i

function changingWordIn(text: string): string | undefined {
  const words = text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').toLowerCase()
  return words.match(/\p{L}+/gu)?.find((word) => CHANGING_WORDS.has(word) || CHANGING_STEM.test(word))
}

/** For the name of a link, button or option. "Yes" may answer a question that the page has drawn itself. */
export function speaksOfChange(name: string): boolean {
  return /^(yes|ok)\b/i.test(name) || changingWordIn(name) !== undefined
}

export function isStaticFile(url: string): boolean {
  return STATIC_FILE.test(new URL(url).pathname)
}

function decoded(text: string): string {
  return text.replace(/(%[0-9a-f]{2})+/gi, (escapes) => Buffer.from(escapes.replaceAll('%', ''), 'hex').toString())
}

/** Only `*` is special, since `?` starts a query. */
function fits(pattern: string, url: string): boolean {
  return matchesGlob(pattern.replaceAll('?', '\n'), url.replaceAll('?', '\n'))
}

/** For a pattern that lets a request through. A server may read `..%2f` as a way out of the path that it names. */
export function isListed(pattern: string, url: string): boolean {
  return fits(pattern, url) && !/[/\\]\.\.[/\\;]/.test(decoded(url.split('?')[0] ?? ''))
}

/** The same for all the spellings that a server may take for one URL. */
export function plain(url: string): string {
  return decoded(url)
    .toLowerCase()
    .replace(/\/{2,}/g, '/')
}

/** For a pattern that holds a request back, which has to catch other spellings of the same URL too. */
function resembles(pattern: string, url: string): boolean {
  return fits(plain(pattern), plain(url))
}

/** The length of the longest entry that matches, or -1. An entry is a URL pattern, which a method may precede. */
function longest(entries: string[] = [], matches: (method: string | undefined, pattern: string) => boolean): number {
  const lengths = entries.map((entry) => {
    const [, method, pattern = ''] = /^(?:([A-Z]+) +)?(.*)$/.exec(entry) ?? []
    return matches(method, pattern) ? pattern.length : -1
  })
  return Math.max(-1, ...lengths)
}

/**
 * Why the request may change something, or undefined if it only reads. `suspicion` is what speaks against the action
 * that caused it, such as the name of the link. `body` is searched for a method override.
 */
export function whyHeld(
  { method, url, headers }: RequestHead,
  lists: Pick<BrowserConfig, 'reads' | 'changes'>,
  { suspicion, body = '' }: { suspicion?: string; body?: string } = {},
): string | undefined {
  const { pathname, search } = new URL(url)
  const isOverridden =
    Object.keys(headers).some((name) => OVERRIDE_HEADER.test(name)) ||
    [search, body].some((fields) => OVERRIDE_FIELD.test(decoded(fields)))
  if (isOverridden) return 'it overrides its method'

  const usual = method === 'HEAD' ? 'GET' : method
  const reads = longest(lists.reads, (listed = 'GET', pattern) => listed === usual && isListed(pattern, url))
  const changes = longest(lists.changes, (listed = usual, pattern) => listed === usual && resembles(pattern, url))
  if (reads > changes) return undefined
  if (changes >= 0) return 'browser.changes lists it'
  if (usual !== 'GET') return `it is a ${method}`
  const word = changingWordIn(decoded(isStaticFile(url) ? search : pathname + search))
  return word === undefined ? suspicion : `its URL says "${word}"`
}
