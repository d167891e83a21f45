// Where the parts of a YAML text stand. The parser gives the range of each value, but not of what lies around it.

import { isCollection, isMap, isNode, isPair, isScalar, type Node, type YAMLMap, type YAMLSeq } from 'yaml'
import { nameOf } from '../../../sdk/graph-text.js'

/** A key with its value, or an item of a list. */
export type Entry = {
  key?: { name: string; from: number; to: number; merges: boolean }
  node: Node | undefined
  /** At the key or the dash. */
  start: number
  /** After the colon or the dash, and after any anchor or tag. */
  lead: number
  end: number
}

const FILLER = /(?:[\s,]|#.*)*/y
const INDICATOR = { pair: /\s*:|/y, item: /-/y, flowItem: /(?:[&!]\S+)?/y }
const PROPERTIES = /(?:[ \t]+[&!][^\s,\]}]+)*/y

export function skip(text: string, from: number, pattern: RegExp): number {
  pattern.lastIndex = from
  return from + (pattern.exec(text)?.[0].length ?? 0)
}

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1
}

export function lineEnd(text: string, offset: number): number {
  const end = text.indexOf('\n', offset)
  return end < 0 ? text.length : end
}

export function columnOf(text: string, offset: number): number {
  return offset - lineStart(text, offset)
}

export function startsLine(text: string, offset: number): boolean {
  return text.slice(lineStart(text, offset), offset).trim() === ''
}

export function isBlockScalar(node: unknown): boolean {
  return isScalar(node) && (node.type === 'BLOCK_LITERAL' || node.type === 'BLOCK_FOLDED')
}

/** Where a value's last character is, whatever blank lines and comments follow. Undefined if nothing is written. */
function endOf(text: string, node: Node | undefined): number | undefined {
  const [from = 0, to = 0] = node?.range ?? []
  if (isCollection(node) && !node.flow) return entriesOf(text, node).at(-1)?.end
  if (!isBlockScalar(node)) return to > from ? to : undefined
  const written = text.slice(from, to)
  const keepsBlankLines = /^[|>]\d?\+/.test(written)
  return from + written.replace(keepsBlankLines ? /\n$/ : /(\n *)+$/, '').length
}

export function entriesOf(text: string, collection: YAMLMap | YAMLSeq): Entry[] {
  let position = (collection.range?.[0] ?? 0) + (collection.flow ? 1 : 0)
  return collection.items.map((item): Entry => {
    const start = skip(text, position, FILLER)
    const value = isPair(item) ? item.value : item
    const node = isNode(value) ? value : undefined
    const key = isPair(item) && isScalar(item.key) ? item.key : undefined
    const [from = start, to = start] = key?.range ?? []
    const indicator = isMap(collection) ? INDICATOR.pair : collection.flow ? INDICATOR.flowItem : INDICATOR.item
    const lead = skip(text, skip(text, to, indicator), PROPERTIES)
    position = endOf(text, node) ?? lead
    const merges = key?.type === 'PLAIN' && key.source === '<<'
    return { key: key && { name: nameOf(key), from, to, merges }, node, start, lead, end: position }
  })
}

/** The start of the comment lines that stand right above an entry, below `floor`, and so are about it. */
export function topOf(text: string, { start }: Entry, floor: number): number {
  const comment = `${' '.repeat(columnOf(text, start))}#`
  let top = start
  while (startsLine(text, top) && lineStart(text, top) > 0) {
    const above = lineStart(text, lineStart(text, top) - 1)
    if (above < floor || !text.startsWith(comment, above)) break
    top = above + comment.length - 1
  }
  return top
}
