// The numbers under which runs are indexed. A key only says that a run may match: many things share each one.
// They are stored, so a change here needs a migration that has every run indexed again.

/** Keys are Postgres's `smallint`. That bounds the index, whatever the script or the size of a run's text. */
const KEYS = 2 ** 16
const LOWEST_KEY = -(2 ** 15)
/** Facets have keys of their own, so that a small tenant's is never that of a common syllable. */
const FACET_KEYS = 2 ** 14
const LONGEST_GRAM = 3

/** FNV-1a, with its high bits mixed into the low ones. */
function hash(text: string, start: number, end: number): number {
  let sum = 0x811c9dc5
  for (let at = start; at < end; at++) sum = Math.imul(sum ^ text.charCodeAt(at), 0x01000193)
  return (sum ^ (sum >>> 15)) >>> 0
}

function addGrams(keys: Set<number>, text: string, length: number): void {
  for (let at = 0; at + length <= text.length; at++)
    keys.add(LOWEST_KEY + FACET_KEYS + (hash(text, at, at + length) % (KEYS - FACET_KEYS)))
}

/** A key for every one, two and three characters in a row, so that any part of a word in any script is found. */
export function keysOfText(text: string): number[] {
  const keys = new Set<number>()
  for (let length = 1; length <= LONGEST_GRAM; length++) addGrams(keys, text, length)
  return [...keys]
}

/** A text that holds the term has all of these. */
export function keysOfTerm(term: string): number[] {
  const keys = new Set<number>()
  addGrams(keys, term, Math.min(term.length, LONGEST_GRAM))
  return [...keys]
}

/** What runs are filtered by, other than their text and their date. */
type Facet = 'graph' | 'version' | 'thread' | 'tenant' | 'owner' | 'purpose' | 'ending' | 'code' | 'group' | 'metadata'

export function keyOfFacet(facet: Facet, value: string | null): number {
  const text = `${facet} ${value ?? ''}`
  return LOWEST_KEY + (hash(text, 0, text.length) % FACET_KEYS)
}
