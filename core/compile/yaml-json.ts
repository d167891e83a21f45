import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Node, type Scalar, type YAMLMap } from 'yaml'
import { isJsonObject, type Json, type JsonObject } from '../values/json.js'
import { exactNumber, inexactReason } from '../values/numbers.js'
import type { Path } from '../values/path.js'
import { abridge } from '../values/text.js'
import { ValueError } from '../values/value-error.js'
import { LIMITS } from './limits.js'

export const TOO_LARGE = ['the graph is larger than 1 MB', 'pass data as input, or split it into subgraphs'] as const
export const TOO_MANY = [`the graph holds more than ${LIMITS.values} values`, TOO_LARGE[1]] as const
export const TOO_DEEP = [`the graph is nested more than ${LIMITS.nesting} levels deep`, 'flatten it'] as const

/** The postcode 04109, the phone number +4930123 and the address 0x1f would each lose what makes them one. */
const MAY_BE_A_CODE = /^(\+|-?0[\dxo])/

/** `size` is a lower bound on the JSON's length with every alias written out. */
type Progress = { anchors: Map<string, { value: Json; size: number }>; aliases: number; size: number }

/** Unlike the library's conversion, this refuses whatever JSON cannot hold exactly, and bounds what aliases add. */
export function yamlToJson(document: Document.Parsed): Json {
  return convert(document.contents, [], { anchors: new Map(), aliases: 0, size: 0 })
}

function convert(node: unknown, path: Path, progress: Progress): Json {
  if (!isNode(node)) return null
  const refusal = (reason: string, remedy: string): ValueError => new ValueError(path, reason, remedy, startOf(node))
  if (node.tag === '!') throw refusal('YAML drops a leading !', 'put quotes around the text')
  if (isAlias(node)) {
    const anchored = progress.anchors.get(node.source)
    if (!anchored)
      throw refusal(`no anchor &${node.source} ends before this`, 'put quotes around text that starts with *')
    if (++progress.aliases > LIMITS.aliases)
      throw refusal(`more than ${LIMITS.aliases} aliases`, 'use a map or a subgraph')
    progress.size += anchored.size
    if (progress.size > LIMITS.sourceBytes) throw refusal(`with its aliases written out, ${TOO_LARGE[0]}`, TOO_LARGE[1])
    return anchored.value
  }
  const before = progress.size++
  let value: Json
  if (isMap(node)) value = convertMap(node, path, progress)
  else if (isSeq(node)) value = node.items.map((item, index) => convert(item, [...path, index], progress))
  else value = convertScalar(node, path)
  if (typeof value === 'string') progress.size += value.length
  if (node.anchor) progress.anchors.set(node.anchor, { value, size: progress.size - before })
  return value
}

function convertScalar(node: Scalar, path: Path): Json {
  const { value } = node
  // Python writes these into JSON, where YAML would take them for text.
  if (node.type === 'PLAIN' && ['NaN', 'Infinity', '-Infinity'].includes(node.source ?? ''))
    throw new ValueError(
      path,
      `JSON cannot hold ${value}`,
      'write a finite number, or put quotes around text',
      startOf(node),
    )
  if (typeof value === 'string' || typeof value === 'boolean') return value
  if (typeof value !== 'number' && typeof value !== 'bigint') return null
  const written = node.source ?? String(value)
  const refusal = (reason: string, remedy: string): ValueError => new ValueError(path, reason, remedy, startOf(node))
  if (MAY_BE_A_CODE.test(written)) {
    throw refusal(
      `YAML reads ${abridge(written, 40)} as the number ${abridge(String(value), 40)}`,
      'put quotes around it if it is text, or else write the plain number',
    )
  }
  const number = exactNumber(written)
  if (number === undefined) throw refusal(inexactReason(written), 'put quotes around it')
  return number
}

function convertMap(node: YAMLMap, path: Path, progress: Progress): JsonObject {
  const entries = new Map<string, Json>()
  const written = new Set<string>()
  for (const { key, value } of node.items) {
    if (!isScalar(key)) {
      throw new ValueError(path, 'a key must be text', 'an expression is written "${{ … }}", in quotes', startOf(node))
    }
    const name = nameOf(key)
    if (written.has(name))
      throw new ValueError([...path, name], `duplicate key "${name}"`, 'remove or rename one', startOf(key))
    written.add(name)
    progress.size += name.length
    const item = convert(value, [...path, name], progress)
    if (name !== '<<' || key.type !== 'PLAIN') {
      entries.set(name, item)
      continue
    }
    for (const merged of [item].flat()) {
      if (!isJsonObject(merged))
        throw new ValueError(path, '<< merges only mappings', 'name one, as in <<: *base', startOf(key))
      for (const [field, inherited] of Object.entries(merged)) if (!entries.has(field)) entries.set(field, inherited)
    }
  }
  return Object.fromEntries(entries)
}

export function nameOf(key: Scalar): string {
  return key.source ?? String(key.value)
}

function startOf(node: Node): number | undefined {
  return node.range?.[0]
}

/** Where `path` is written, or the nearest thing around it that is. */
export function offsetOf(document: Document.Parsed, path: Path): number | undefined {
  let node: unknown = document.contents
  let offset = document.contents?.range[0]
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && nameOf(key) === step) : undefined
    node = isSeq(node) ? node.items[Number(step)] : pair?.value
    const marker = pair?.key ?? node
    if (!isNode(marker)) break
    offset = startOf(marker)
  }
  return offset
}
