// What reading a field or an item gives, and whether it can be there.

import { distance } from 'fastest-levenshtein'
import { abridge } from '../../values/text.js'
import { suggest } from '../suggest.js'
import type { Finding } from './findings.js'
import { ANY, describeType, listsIn, type MapType, mapsIn, type Type, tentative, union, withoutNull } from './type.js'

/** In maps with more fields than this, no name is compared with the others. */
const MAX_COMPARED = 300

export const quoted = (name: string): string => JSON.stringify(abridge(name, 100))

export function namesIn(maps: MapType[]): string[] {
  const count = maps.reduce((sum, { fields }) => sum + fields.size, 0)
  return count > MAX_COMPARED ? [] : [...new Set(maps.flatMap(({ fields }) => [...fields.keys()]))]
}

/** The name that `name` is most likely a typo for. It is stricter than a suggestion, since `name` may well be meant. */
export function typoFor(name: string, known: string[]): string | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[_-]/g, '')
  const letters = (text: string): string => [...text].sort().join('')
  const written = plain(name)
  if (name.length > 100) return undefined
  return known.find((candidate) => {
    const listed = plain(candidate)
    if (listed === written) return true
    const length = Math.max(listed.length, written.length)
    if (length < 4 || Math.abs(listed.length - written.length) > 1) return false
    const edits = distance(listed, written)
    if (edits > 2 || listed.replace(/\d/g, '') === written.replace(/\d/g, '')) return false
    return edits === 1 || letters(listed) === letters(written)
  })
}

/** Any field of any map that the type allows. */
export function valueIn(parent: Type): Type {
  const types = mapsIn(parent).flatMap(({ fields, rest }) =>
    fields.size > MAX_COMPARED ? [ANY] : [...[...fields.values()].map(({ type }) => type()), ...(rest ? [rest()] : [])],
  )
  return tentative(union(types), parent.tentative === true)
}

/** `subject` is the parent as it is written. */
export function readField(parent: Type, key: string | number, subject: string): { type: Type; finding?: Finding } {
  const name = String(key)
  const maps = mapsIn(parent)
  const items = typeof key === 'number' ? listsIn(parent).map(({ item, items }) => items?.[key] ?? item()) : []
  const types = [...items, ...maps.flatMap(({ fields, rest }) => (fields.get(name)?.type ?? rest)?.() ?? [])]
  const type = tentative(union(types), parent.tentative === true)
  if (items.length > 0 || maps.some(({ fields }) => fields.has(name))) return { type }

  const shown = `\`${abridge(subject, 60)}\``
  const finding = types.length === 0 ? absent(parent, key, shown) : unlisted(maps, name, shown)
  return { type, finding: finding && { ...finding, field: name, certain: finding.certain && !parent.tentative } }
}

function absent(parent: Type, key: string | number, subject: string): Finding {
  const what = typeof key === 'number' ? `item ${key}` : `field ${quoted(key)}`
  const maps = mapsIn(parent)
  if (maps.length > 0) {
    const remedy = suggest(String(key), namesIn(maps)) ?? 'read a field that it has'
    return { message: `${subject} has no ${what}`, remedy, certain: true }
  }
  const message = `${subject} is ${describeType(withoutNull(parent))}, and has no ${what}`
  return { message, remedy: remedyWithoutFields(parent, key), certain: true }
}

function remedyWithoutFields(parent: Type, key: string | number): string {
  if (key === 'length') return 'size(x) gives the length'
  if (listsIn(parent).length > 0) return 'pick an item with [0], or read each with .map(x, …)'
  const isText = parent.variants.some(({ kind }) => kind === 'string')
  return isText ? "use it whole. An agent's answer has fields only under a `schema`" : 'use it whole'
}

/** The schema allows other fields. But a model has no reason to write one that it has never been told of. */
function unlisted(maps: MapType[], name: string, subject: string): Finding | undefined {
  const known = namesIn(maps)
  if (known.length === 0) return undefined
  const typo = typoFor(name, known)
  const isUnasked = maps.every(({ rest, promptWords }) => !rest || promptWords?.has(name) === false)
  if (typo === undefined && !isUnasked) return undefined
  const advice = typo === undefined ? `it lists ${abridge(known.join(', '), 200)}.` : `did you mean "${typo}"?`
  return {
    message: `the schema of ${subject} lists no field ${quoted(name)}`,
    remedy: `${advice} If ${quoted(name)} is meant, add it to \`properties\``,
    certain: typo !== undefined && isUnasked,
  }
}
