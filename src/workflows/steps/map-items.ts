// Which item of a map is which, from one visit to the next. An item's result and its effects go with its identity.
import { digest } from '../../core/digest.js'
import type { Read } from '../../core/expression/types.js'
import { digestReads, staticPart } from '../../core/graph/visits.js'
import { groupBy } from '../../core/group-by.js'
import type { Json } from '../../core/json.js'
import type { ItemFrame, MapFrame } from '../context.js'

export type Item = { index: number; value: Json; identity: string; frame: ItemFrame }

function namesByValue(list: Json[]): string[] {
  const seen = new Map<string, number>()
  return list.map((value) => {
    const hash = digest(value).slice(0, 20)
    const twins = seen.get(hash) ?? 0
    seen.set(hash, twins + 1)
    return twins === 0 ? hash : `${hash}~${twins}`
  })
}

/**
 * An item is known by its value, wherever it stands in the list. A new value takes the place of one that has gone, if the
 * two differ only in what the body does not read.
 */
export function identify(list: Json[], { items }: MapFrame, bodyReads: Read[]): Item[] {
  const reads = bodyReads.filter(([variable]) => variable === 'item').map(staticPart)
  const readsAll = reads.some((read) => read.length === 1)
  const names = namesByValue(list)
  const listed = new Set(names)
  const known = Object.entries(items).map(([identity, frame]) => ({ identity, name: frame.renamed ?? identity, frame }))
  const byName = new Map(known.map((item) => [item.name, item]))
  const gone = groupBy(
    known.filter(({ name }) => !listed.has(name)),
    ({ frame }) => frame.read,
  )

  const place = (name: string, item: Json): Pick<Item, 'identity' | 'frame'> => {
    const read = readsAll ? undefined : digestReads(reads, { item })
    const earlier = read === undefined ? undefined : gone.get(read)?.shift()
    let identity = earlier?.identity ?? name
    // A value that comes back may find its first place taken.
    while (earlier === undefined && identity in items) identity += '+'
    const frame = earlier?.frame ?? { step: {}, read }
    frame.renamed = identity === name ? undefined : name
    items[identity] = frame
    return { identity, frame }
  }
  return names.map((name, index) => {
    const value = list[index] ?? null
    const { identity, frame } = byName.get(name) ?? place(name, value)
    return { index, value, identity, frame }
  })
}
