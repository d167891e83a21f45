import { diff3Merge } from 'node-diff3'
import { own, readSource } from '../../sdk/graph-text.js'
import { isObject, sameJson } from '../json.js'
import type { Json } from '../types.js'

type Part = Json | undefined

const linesOf = (text: string): string[] => text.replace(/\r?\n$/, '').split(/\r?\n/)

function meaningOf(text: string): Part {
  const read = readSource(text)
  return 'value' in read ? read.value : undefined
}

/** Whether `joined` has each person's changes where they made them, and no others. */
function keepsBoth(base: Part, mine: Part, theirs: Part, joined: Part): boolean {
  if (sameJson(mine, base)) return sameJson(joined, theirs)
  if (sameJson(theirs, base) || sameJson(theirs, mine)) return sameJson(joined, mine)
  if (isObject(mine) && isObject(theirs) && isObject(joined)) {
    const before = isObject(base) ? base : {}
    return Object.keys({ ...mine, ...theirs, ...joined }).every((key) =>
      keepsBoth(own(before, key), own(mine, key), own(theirs, key), own(joined, key)),
    )
  }
  if (Array.isArray(mine) && Array.isArray(theirs) && Array.isArray(joined))
    return joined.every((item) => [...mine, ...theirs].some((each) => sameJson(each, item)))
  // Both have changed a text of several lines, each in another place.
  return [base, mine, theirs, joined].every((part) => typeof part === 'string')
}

/**
 * One text with both people's changes to `base`, or undefined if they cannot be joined. Lines that both added at one
 * place are all kept. Their order matters: a field for the last node must not end up under the other person's new one.
 */
export function mergeTexts(base: string, mine: string, theirs: string): string | undefined {
  const regions = diff3Merge(linesOf(mine), linesOf(base), linesOf(theirs))
  if (regions.some(({ conflict }) => conflict !== undefined && conflict.o.length > 0)) return undefined
  const newline = theirs.includes('\r\n') ? '\r\n' : '\n'
  const join = (first: 'a' | 'b', second: 'a' | 'b'): string =>
    regions
      .flatMap(({ ok = [], conflict }) => (conflict ? [...conflict[first], ...conflict[second]] : ok))
      .join(newline) + newline
  return [join('b', 'a'), join('a', 'b')].find((text) => {
    const [before, ...after] = [base, mine, theirs, text].map(meaningOf)
    return !after.includes(undefined) && keepsBoth(before, after[0], after[1], after[2])
  })
}
