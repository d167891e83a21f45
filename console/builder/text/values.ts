// The splices that put another value in the place of one that is written.

import { isCollection, isScalar } from 'yaml'
import type { Json } from '../../types.js'
import { columnOf, type Entry, isBlockScalar, lineEnd, skip } from './layout.js'
import type { Splice } from './splices.js'
import { doubleQuoted, reword, type Style, spells, writeBlock, writeInline, writeLiteral } from './write.js'

export type Source = { text: string; style: Style }

const BLOCK_HEADER = /[|>][\d+-]*/y

/** The new text, spelt in the same way as the old one, if that can hold it. */
function respell({ text }: Source, { node, end }: Entry, after: string, inFlow: boolean): string | undefined {
  if (!isScalar(node) || typeof node.value !== 'string') return undefined
  const from = node.range?.[0] ?? end
  const written = text.slice(from, end)
  const candidates: string[] = []
  if (isBlockScalar(node)) {
    const header = text.slice(from, lineEnd(text, from))
    const body = written.slice(header.length)
    candidates.push(header + reword(body, node.value, after))
    const literal = writeLiteral(after, /^( +)\S/m.exec(body)?.[1]?.length ?? 0)
    if (literal) candidates.push(header.replace(/^\S+/, literal.head) + literal.body)
  } else if (after.includes('\n') && !inFlow && !node.value.includes('\n')) {
    return undefined
  } else if (node.type === 'PLAIN') {
    if (written.includes('\n')) candidates.push(reword(written, node.value, after))
  } else {
    const quote = written.charAt(0)
    candidates.push(quote + reword(written.slice(1, -1), node.value, after) + quote)
    if (quote === "'") candidates.push(`'${after.replaceAll("'", "''")}'`)
    candidates.push(doubleQuoted(after))
  }
  return candidates.find((candidate) => spells(candidate, after, inFlow))
}

/** The entry's key, its anchor and a comment on its line all stay. */
export function replaceValue(source: Source, entry: Entry, value: Json, inFlow: boolean): Splice[] {
  const { text, style } = source
  const { node, key, start, lead, end } = entry
  const from = end === lead ? lead : (node?.range?.[0] ?? lead)
  const respelt = style === 'yaml' && typeof value === 'string' ? respell(source, entry, value, inFlow) : undefined
  if (respelt !== undefined) return [{ from, to: end, insert: respelt }]
  if (inFlow) {
    const opening = end > lead ? '' : lead === key?.to ? ': ' : ' '
    return [{ from, to: end, insert: opening + writeInline(value, style, true) }]
  }

  const { head, body } = writeBlock(value, style, columnOf(text, start), key === undefined)
  const startsBelow = from > lineEnd(text, lead)
  const isBlock = isCollection(node) && !node.flow
  if (startsBelow && !isBlock && body === '') return [{ from, to: end, insert: head }]
  const headEnd = startsBelow ? lead : isBlockScalar(node) ? skip(text, from, BLOCK_HEADER) : end
  const bodyStart = lineEnd(text, headEnd)
  const gap = headEnd > lead ? text.slice(lead, from) : ' '
  return [
    { from: lead, to: headEnd, insert: head && gap + head },
    { from: bodyStart, to: end > bodyStart ? lineEnd(text, end) : bodyStart, insert: body },
  ]
}
