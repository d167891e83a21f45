// Which of its source's effects a fork cannot be sure of. Belay does not know what a tool does, so any later effect
// may have reversed an earlier one, as a refund does a charge.

import { digest } from '../values/digest.js'

type UndoState = 'due' | 'undone' | 'failed' | null
export type Made = { key: string; seq: number; nodeKey: string; undoState: UndoState; byAgent: boolean }
/** Says that a visit of the step `nodeKey` relies on the effect `key`. */
export type Use = {
  key: string
  nodeKey: string
  visit: number
  doubted: boolean
  /** The key of the graph around the step that would have undone it. */
  givenUpBy: string | null
  undoState: UndoState
}

/** The key under which an effect is made once more. */
export const repeatedKey = (key: string): string => digest(key, 'again')

export const topLevelNode = (nodeKey: string): string => nodeKey.split(/[.[]/, 1)[0] ?? ''

/**
 * The starts of the keys in the outermost map around a step, and in its own item. Items run in no order, so one's
 * effects do not count against another's. Outside a map, both match every key.
 */
export function itemAround(nodeKey: string): { map: string; item: string } {
  return { map: nodeKey.slice(0, nodeKey.indexOf('[') + 1), item: nodeKey.slice(0, nodeKey.indexOf(']') + 1) }
}

/**
 * The keys of those of `uses` that a later effect may have reversed. `made` are all that may stand, in order. The fork
 * keeps the effects of the nodes in `kept`, and whoever asked for it means to replace those of the node `from`.
 */
export function doubtedEffects(made: Made[], uses: Use[], kept: Set<string>, from: string): Set<string> {
  const used = new Set(uses.map(({ key }) => key))
  const later = { all: new Tally(), outsideFrom: new Tally() }
  const doubted = new Set<string>()
  for (const { key, nodeKey, byAgent } of made.toReversed()) {
    const node = topLevelNode(nodeKey)
    const isKept = used.has(key) && kept.has(node)
    // An agent that runs again makes new calls, and reuses none.
    const mayBeReused = isKept || (used.has(key) && !byAgent)
    if (mayBeReused && (isKept ? later.outsideFrom : later.all).hasAnyFor(nodeKey)) doubted.add(key)
    if (isKept) continue
    later.all.add(nodeKey)
    if (node !== from) later.outsideFrom.add(nodeKey)
  }
  return doubted
}

/** Counts effects in all, and by the map and the item that they lie in. */
class Tally {
  private readonly counts = new Map<string, number>()

  add(nodeKey: string): void {
    const { map, item } = itemAround(nodeKey)
    for (const start of new Set(['', map, item])) this.counts.set(start, this.of(start) + 1)
  }

  hasAnyFor(nodeKey: string): boolean {
    const { map, item } = itemAround(nodeKey)
    return this.of('') - this.of(map) + this.of(item) > 0
  }

  private of(start: string): number {
    return this.counts.get(start) ?? 0
  }
}
