// A JSON Schema as a list of fields, each of a kind that has a plain name.

import type { Path } from '../../../sdk/graph-text.js'
import { isObject, listOr, objectOr } from '../../json.js'
import type { Json, JsonObject } from '../../types.js'
import { describesFile } from '../../ui/fields/shape.js'
import { renameReferences } from './expressions.js'
import { edited } from './nodes.js'
import { valueAt, withKeyRenamed } from './place.js'

const TEXT = { type: 'string' }
const FILE = { id: TEXT, name: TEXT, type: TEXT, size: { type: 'integer' } }

/** What a field of each kind starts as. */
export const FIELD_KINDS = {
  Text: TEXT,
  Number: { type: 'number' },
  'Whole number': { type: 'integer' },
  'Yes or no': { type: 'boolean' },
  'One of a list': { ...TEXT, enum: [] },
  Date: { ...TEXT, format: 'date' },
  'E-mail address': { ...TEXT, format: 'email' },
  File: { type: 'object', required: ['id', 'name'], properties: FILE },
  List: { type: 'array', items: TEXT },
  'Group of fields': { type: 'object' },
} satisfies Record<string, JsonObject>
export type FieldKind = keyof typeof FIELD_KINDS

/** Undefined for a schema of another kind, such as one with `anyOf`. */
export function kindOfField(schema: JsonObject): FieldKind | undefined {
  const { type, format, enum: choices } = schema
  if (Array.isArray(choices)) return choices.every((choice) => typeof choice === 'string') ? 'One of a list' : undefined
  if (type === 'object') return describesFile(schema) ? 'File' : 'Group of fields'
  if (type === 'string') return format === 'date' ? 'Date' : format === 'email' ? 'E-mail address' : 'Text'
  return (Object.keys(FIELD_KINDS) as FieldKind[]).find((kind) => FIELD_KINDS[kind].type === type)
}

/** A file, a list of them, or a value of which too little is known to rule that out. */
export function mayHoldFiles(schema: JsonObject): boolean {
  if (schema.type === 'array') return mayHoldFiles(objectOr(schema.items))
  return describesFile(schema) || ((schema.type ?? 'object') === 'object' && !schema.properties && !schema.enum)
}

/** Bounds and a default belong to the old kind, and go with it. */
export function asKind(schema: JsonObject, kind: FieldKind): JsonObject {
  const words = Object.entries(schema).filter(([keyword]) => keyword === 'title' || keyword === 'description')
  return { ...FIELD_KINDS[kind], ...Object.fromEntries(words) }
}

export function withRequired(schema: JsonObject, name: string, isRequired: boolean): JsonObject {
  const others = listOr(schema.required).filter((each) => each !== name)
  const required = isRequired ? [...others, name] : others
  return edited(schema, ['required'], required.length > 0 ? required : undefined)
}

export function freeName(object: Json | undefined, stem: string): string {
  const taken = Object.keys(objectOr(object))
  let name = stem
  for (let count = 2; taken.includes(name); count++) name = `${stem}_${count}`
  return name
}

export function withField(schema: JsonObject, name: string): JsonObject {
  return edited(withRequired({ type: 'object', ...schema }, name, true), ['properties', name], TEXT)
}

export function withoutField(schema: JsonObject, name: string): JsonObject {
  return edited(withRequired(schema, name, false), ['properties', name], undefined)
}

/** How expressions reach the value that the schema at `path` describes, and from where. */
function readersOf(graph: JsonObject, path: Path): { chain: string[]; within: Path }[] {
  const rootLength = path[0] === 'input' ? 1 : path.indexOf('schema', 2) + 1
  const inner = path.slice(rootLength)
  // An item of a list is read through a name of the author's own, which cannot be told from others.
  if (inner.some((step, index) => index % 2 === 0 && step !== 'properties')) return []
  const fields = inner.filter((_, index) => index % 2 === 1).map(String)
  if (path[0] === 'input') return [{ chain: ['input', ...fields], within: [] }]
  const step = path.slice(0, rootLength - 1)
  const steps = valueAt(graph, [...step, 'type']) === 'approval' ? ['value', ...fields] : fields
  return [
    { chain: ['output', ...steps], within: step },
    ...(step.length === 2 ? [{ chain: ['nodes', String(step[1]), ...steps], within: [] }] : []),
  ]
}

/** Renames a field of the schema at `path`, and in what reads it. */
export function renameField(graph: JsonObject, path: Path, from: string, to: string): JsonObject {
  const schema = valueAt(graph, path)
  if (!isObject(schema)) return graph
  let next = edited(graph, [...path, 'properties'], withKeyRenamed(objectOr(schema.properties), from, to))
  const position = listOr(schema.required).indexOf(from)
  if (position >= 0) next = edited(next, [...path, 'required', position], to)
  for (const { chain, within } of readersOf(graph, path)) next = renameReferences(next, [...chain, from], to, within)
  return next
}
