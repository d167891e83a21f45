// Makes a YAML text say another value, and leaves every other byte alone. The editor's forms only ever work out
// the new value. This walks the text beside the old and the new one, and splices where they differ.

import { isAlias, isMap, isNode, isSeq, type Node, parseDocument, visit } from 'yaml'
import { own, readSource } from '../../../sdk/graph-text.js'
import { isObject, sameJson } from '../../json.js'
import type { Json, JsonObject } from '../../types.js'
import { type Addition, addEntry, type Collection, removeEntries, swapEntries } from './entries.js'
import { type Entry, entriesOf } from './layout.js'
import { applySplices, type Splice, sharedEnds, withLineFeeds } from './splices.js'
import { replaceValue, type Source } from './values.js'
import { type Style, writeEntry, writeKey } from './write.js'

/** `unshared` says that an alias was written out, since its value was to differ from its anchor's. */
type Rewritten = { text: string; unshared: boolean }
/** `anchors` holds those that the new text has up to this point, with their new values. */
type Walk = Source & { splices: Splice[]; anchors: Map<string, Json>; unshared: boolean }

/** A graph's text as the compiler reads it. An empty text is an empty graph. */
export function readGraph(text: string): { graph: JsonObject } | { problem: string; line?: number } {
  const read = readSource(text)
  if ('errors' in read) return { problem: read.errors[0]?.message ?? '', line: read.errors[0]?.line }
  const graph = read.value ?? {}
  return isObject(graph) ? { graph } : { problem: 'a graph is a mapping with `name` and `nodes`' }
}

/** Throws rather than give a text that does not read as exactly `next`. */
export function rewrite(saved: string, next: JsonObject): Rewritten {
  const before = readGraph(saved)
  if ('problem' in before) throw new Error(before.problem)
  if (sameJson(before.graph, next)) return { text: saved, unshared: false }
  const [mark = ''] = /^\uFEFF*/.exec(saved) ?? []
  const original = saved.slice(mark.length)
  const text = withLineFeeds(original)
  const { contents } = parseDocument(text, { schema: 'core', uniqueKeys: false, resolveKnownTags: false })
  // A block can take in what follows it, such as a comment that is indented further. One line cannot.
  const styles: Style[] = /^\s*\{\s*"/.test(text) ? ['json'] : ['yaml', 'inline']
  let problem = 'it would change something else too'
  for (const style of styles) {
    const walk: Walk = { text, style, splices: [], anchors: new Map(), unshared: false }
    changeRoot(walk, contents, before.graph, next)
    const result = mark + applySplices(original, walk.splices)
    const after = readGraph(result)
    if ('problem' in after) problem = after.problem
    else if (sameJson(after.graph, next)) return { text: result, unshared: walk.unshared }
  }
  throw new Error(problem)
}

function changeRoot(walk: Walk, root: Node | null, before: JsonObject, next: JsonObject): void {
  const { text, style } = walk
  if (isMap(root)) {
    // The comments at the top are about the file.
    const collection = { entries: entriesOf(text, root), flow: root.flow === true, floor: text.length }
    if (changeMapping(walk, collection, before, next)) return
  }
  const [from = text.length, to = text.length] = isMap(root) ? (root.range ?? []) : []
  const entries = Object.entries(next).map(([key, value]) => `${writeEntry(key, value, style, 0)}\n`)
  walk.splices.push({ from, to, insert: (from > 0 && text[from - 1] !== '\n' ? '\n' : '') + entries.join('') })
}

function change(walk: Walk, entry: Entry, before: Json | undefined, next: Json, inFlow: boolean): void {
  const { node } = entry
  if (!changeInside(walk, entry, before, next)) {
    walk.splices.push(...replaceValue(walk, entry, next, inFlow))
    walk.unshared ||= isAlias(node)
  }
  if (node?.anchor) walk.anchors.set(node.anchor, next)
}

/** False if nothing of the value can stay, so that it has to be written anew. */
function changeInside(walk: Walk, { node, lead }: Entry, before: Json | undefined, next: Json): boolean {
  if (isAlias(node)) return sameJson(walk.anchors.get(node.source), next)
  // In `[a: 1]`, the mapping has no braces to put anything between.
  const isBare = isMap(node) && node.flow && walk.text[node.range?.[0] ?? 0] !== '{'
  if ((!isMap(node) && !isSeq(node)) || node.items.length === 0 || isBare) return sameJson(before, next)
  const collection = { entries: entriesOf(walk.text, node), flow: node.flow === true, floor: lead }
  if (isObject(before) && isObject(next)) return changeMapping(walk, collection, before, next)
  return Array.isArray(before) && Array.isArray(next) && changeList(walk, collection, before, next)
}

/** What `<<` brings in, in the new text. Undefined if an anchor that it names has gone. */
function inheritedBy(walk: Walk, node: unknown): JsonObject | undefined {
  if (isSeq(node)) {
    const parts = node.items.map((item) => inheritedBy(walk, item))
    return parts.includes(undefined) ? undefined : Object.assign({}, ...parts.toReversed())
  }
  const value: Json | undefined = isAlias(node)
    ? walk.anchors.get(node.source)
    : isNode(node)
      ? node.toJSON()
      : undefined
  if (!isObject(value)) return undefined
  if (isNode(node) && node.anchor) walk.anchors.set(node.anchor, value)
  return value
}

/** One key that goes, and one that comes at the same position, are one key with a new name. */
function renamedIn(before: JsonObject, next: JsonObject): Map<string, string> {
  const [gone, ...moreGone] = Object.keys(before).filter((key) => !Object.hasOwn(next, key))
  const [come, ...moreCome] = Object.keys(next).filter((key) => !Object.hasOwn(before, key))
  if (gone === undefined || come === undefined || moreGone.length + moreCome.length > 0) return new Map()
  const isSamePlace = Object.keys(before).indexOf(gone) === Object.keys(next).indexOf(come)
  return new Map(isSamePlace || sameJson(before[gone], next[come]) ? [[gone, come]] : [])
}

function changeMapping(walk: Walk, collection: Collection, before: JsonObject, next: JsonObject): boolean {
  const renamed = renamedIn(before, next)
  const nameFor = ({ key }: Entry): string => renamed.get(key?.name ?? '') ?? key?.name ?? ''
  const kept = new Map<string, Entry>()
  const gone = new Set<Entry>()
  let merge: { entry: Entry; inherited: JsonObject } | undefined
  for (const entry of collection.entries) {
    const { key, node } = entry
    const value = own(next, nameFor(entry))
    if (key?.merges) {
      const inherited = inheritedBy(walk, node)
      if (inherited && Object.keys(inherited).every((name) => Object.hasOwn(next, name))) merge = { entry, inherited }
      else gone.add(entry)
      walk.unshared ||= merge === undefined
    } else if (key === undefined || value === undefined) {
      gone.add(entry)
    } else {
      kept.set(nameFor(entry), entry)
      if (renamed.has(key.name))
        walk.splices.push({ from: key.from, to: key.to, insert: writeKey(nameFor(entry), walk.style) })
      change(walk, entry, own(before, key.name), value, collection.flow)
    }
  }
  if (gone.size === collection.entries.length) return false

  const additions: Addition[] = []
  let after = merge?.entry
  for (const [key, value] of Object.entries(next)) {
    if (kept.has(key)) after = kept.get(key)
    else if (!sameJson(own(merge?.inherited ?? {}, key), value)) additions.push({ after, key, value })
  }
  addAndRemove(walk, collection, additions, gone)
  return true
}

function changeList(walk: Walk, collection: Collection, before: Json[], next: Json[]): boolean {
  if (next.length === 0) return false
  const { entries, flow } = collection
  const [start, end] = sharedEnds(before, next, sameJson)
  const [one, other] = [entries[start], entries[start + 1]]
  const isSwap =
    before.length === next.length &&
    start + 2 + end === before.length &&
    sameJson(before.slice(start, start + 2).reverse(), next.slice(start, start + 2))
  const swaps = isSwap && one && other && walk.style !== 'inline' && ![one, other].some(({ node }) => isShared(node))
  if (swaps) walk.splices.push(...swapEntries(walk, collection, one, other))

  // Between the ends that stay, items are paired off in order. Those left over go or come.
  const paired = Math.min(before.length, next.length) - end
  const gone = new Set(entries.slice(paired, before.length - end))
  for (const [index, entry] of entries.entries()) {
    if (gone.has(entry) || (swaps && (entry === one || entry === other))) continue
    change(walk, entry, before[index], next[index < paired ? index : index + next.length - before.length] ?? null, flow)
  }
  const additions = next.slice(paired, next.length - end).map((value) => ({ after: entries[paired - 1], value }))
  addAndRemove(walk, collection, additions, gone)
  return true
}

/** An alias must not be moved above its anchor. */
function isShared(root: Node | undefined): boolean {
  let shared = false
  visit(root ?? null, {
    Node(_, node) {
      shared ||= isAlias(node) || node.anchor !== undefined
    },
  })
  return shared
}

function addAndRemove(walk: Walk, collection: Collection, additions: Addition[], gone: Set<Entry>): void {
  for (const addition of additions) walk.splices.push(addEntry(walk, collection, addition))
  if (gone.size > 0) walk.splices.push(...removeEntries(walk, collection, gone))
}
