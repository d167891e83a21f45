// Which control a schema gets. A part's shape is worked out only when it is needed, as a schema may refer to itself.

import { isFileReference } from '../../../sdk/values.js'
import { isObject, listOr, objectOr, partOf, sameJson, textOf } from '../../json.js'
import type { Json, JsonObject } from '../../types.js'
import { fieldNames, merged, type Resolved, resolve } from '../schema.js'

export type TypedKind = 'text' | 'lines' | 'number' | 'date' | 'moment'
export type Kind = TypedKind | 'choice' | 'choices' | 'file' | 'list' | 'group' | 'map' | 'union' | 'any'
type Option = { value: Json; label: string }

export type Shape = Resolved & {
  kind: Kind
  nullable: boolean
  /** Of a `choice`, or of each item of `choices`. */
  options: Option[]
  /** The schemas that a `union` or `any` chooses among. */
  variants: JsonObject[]
}

const FILE_FIELDS = ['id', 'name', 'type', 'size']
const ANY_VARIANTS: JsonObject[] = [
  { title: 'Text', type: 'string' },
  { title: 'A number', type: 'number' },
  { title: 'Yes or no', type: 'boolean' },
  { title: 'A list', type: 'array' },
  { title: 'Named fields', type: 'object' },
  { title: 'A file', type: 'object', required: FILE_FIELDS },
  { title: 'Nothing', const: null },
]
const DATE = /^\d{4}-\d\d-\d\d$/
const MOMENT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,3})?(Z|[+-]\d\d:\d\d)$/

function optionsOf({ enum: listed, const: only, type }: JsonObject): Option[] {
  const named = (value: Json): Option => ({
    value,
    label: value === true ? 'Yes' : value === false ? 'No' : value === '' ? 'Empty text' : textOf(value),
  })
  if (only !== undefined) return [named(only)]
  return (Array.isArray(listed) ? listed : type === 'boolean' ? [true, false] : []).map(named)
}

export function describesFile(schema: JsonObject): boolean {
  const names = fieldNames(schema)
  const isEnough = names.includes('id') && names.includes('name') && names.length > 2
  return (
    isEnough &&
    names.every((name) => FILE_FIELDS.includes(name)) &&
    partOf(partOf(schema.properties, 'id'), 'type') !== 'integer'
  )
}

/** The schemas that a tuple begins with. */
export function leadingItems({ prefixItems, items }: JsonObject): Json[] {
  return listOr(prefixItems ?? items)
}

function kindOfList({ schema, root }: Resolved): Kind {
  if (leadingItems(schema).length > 0) return 'list'
  const { title, description, ...item } = resolve(schema.items, root).schema
  if (Array.isArray(item.enum) && !item.enum.includes(null)) return 'choices'
  return sameJson(item, { type: 'string' }) ? 'lines' : 'list'
}

function kindOf({ schema, root }: Resolved): Kind {
  const { format, items, prefixItems, additionalProperties } = schema
  const isObjectLike = fieldNames(schema).length > 0 || additionalProperties !== undefined
  switch (schema.type ?? (isObjectLike ? 'object' : (items ?? prefixItems) && 'array')) {
    case 'string':
      return format === 'date' ? 'date' : format === 'date-time' ? 'moment' : 'text'
    case 'number':
    case 'integer':
      return 'number'
    case 'array':
      return kindOfList({ schema, root })
    case 'object':
      return describesFile(schema) ? 'file' : fieldNames(schema).length > 0 ? 'group' : 'map'
    default:
      return 'any'
  }
}

const isNull = ({ type, const: only }: JsonObject): boolean => type === 'null' || only === null

/** The schemas that a value has to meet one of, each with what the schema says beside them. */
function variantsOf({ schema, root }: Resolved, depth = 0): JsonObject[] {
  const { anyOf, oneOf, type, title, description, default: _, ...shared } = schema
  if (Array.isArray(type) && shared.enum === undefined) return type.map((each) => ({ ...shared, type: each }))
  const listed = listOr(anyOf ?? oneOf).map((each) => resolve(each, root).schema)
  // A list of which fields have to be there changes no control.
  if (depth > 2 || listed.every((each) => Object.keys(each).every((keyword) => keyword === 'required'))) return []
  return listed.flatMap((each) => {
    const variant = merged(type === undefined ? shared : { ...shared, type }, each)
    const inner = variantsOf({ schema: variant, root }, depth + 1)
    return inner.length > 0 ? inner : [variant]
  })
}

export function anyShape({ schema: { title, description }, root }: Resolved): Shape {
  const schema = { title: title ?? '', description: description ?? '' }
  return { kind: 'any', schema, root, nullable: false, options: [], variants: ANY_VARIANTS }
}

function plainShape({ schema, root }: Resolved, nullable: boolean): Shape {
  const shape = { schema, root, nullable, options: [], variants: [] }
  const options = optionsOf(schema)
  const others = options.filter(({ value }) => value !== null)
  if (others.length > 0)
    return { ...shape, kind: 'choice', options: others, nullable: nullable || others.length < options.length }
  if (isNull(schema)) return { ...shape, kind: 'choice', options: [{ value: null, label: 'Nothing' }] }
  const kind = kindOf({ schema, root })
  if (kind === 'any') return { ...anyShape({ schema, root }), schema }
  return { ...shape, kind, options: kind === 'choices' ? optionsOf(resolve(schema.items, root).schema) : [] }
}

export function shapeOf(given: Json | undefined, outer: JsonObject = objectOr(given)): Shape {
  const { schema, root } = resolve(given, outer)
  const all = variantsOf({ schema, root })
  const variants = all.filter((variant) => !isNull(variant))
  const nullable = variants.length < all.length || schema.nullable === true
  const [first, second] = variants
  if (first === undefined) return plainShape({ schema, root }, nullable)
  const { anyOf, oneOf, type, ...outline } = schema
  if (second === undefined) {
    const { properties, required, ...notes } = outline
    return plainShape({ schema: { ...first, ...notes }, root }, nullable)
  }
  const shape = { schema: outline, root, nullable, options: [], variants: [] }
  if (!variants.every((variant) => optionsOf(variant).length > 0)) return { ...shape, kind: 'union', variants }
  const titled = (variant: JsonObject): Option[] =>
    optionsOf(variant).map(({ value, label }, _, { length }) => ({
      value,
      label: (length === 1 && textOf(variant.title)) || label,
    }))
  return { ...shape, kind: 'choice', options: variants.flatMap(titled) }
}

export function itemShape({ schema, root }: Shape, index: number): Shape {
  const rest = Array.isArray(schema.items) ? schema.additionalItems : schema.items
  return shapeOf(leadingItems(schema)[index] ?? rest, root)
}

export function fieldShape({ schema, root }: Shape, name: string): Shape {
  const [byPattern] = Object.values(objectOr(schema.patternProperties))
  return shapeOf(partOf(schema.properties, name) ?? byPattern ?? schema.additionalProperties, root)
}

export function variantShapes({ variants, root }: Shape): Shape[] {
  return variants.map((variant) => plainShape({ schema: variant, root }, false))
}

const isLine = (value: Json): boolean => typeof value === 'string' && value !== '' && !/[\r\n]/.test(value)

function isCalendarDate(text: string): boolean {
  const time = Date.parse(text)
  return DATE.test(text) && !Number.isNaN(time) && new Date(time).toISOString().startsWith(text)
}

/** Whether the shape's own control shows this value exactly. What is inside a list or a group has its own shape. */
export function canShow(shape: Shape, value: Json): boolean {
  const isOption = (each: Json): boolean => shape.options.some((option) => sameJson(option.value, each))
  if (value === null && shape.nullable) return true
  switch (shape.kind) {
    case 'text':
      return typeof value === 'string'
    case 'date':
      return typeof value === 'string' && isCalendarDate(value)
    case 'moment':
      return (
        typeof value === 'string' &&
        MOMENT.test(value) &&
        isCalendarDate(value.slice(0, 10)) &&
        !Number.isNaN(Date.parse(value))
      )
    case 'number':
      return typeof value === 'number'
    case 'choice':
      return isOption(value)
    case 'choices':
      return Array.isArray(value) && value.every(isOption) && new Set(value.map(textOf)).size === value.length
    case 'lines':
      return Array.isArray(value) && value.every(isLine)
    case 'list':
      return Array.isArray(value)
    case 'file':
      return isFileReference(value)
    case 'group':
    case 'map':
      return isObject(value)
    case 'union':
    case 'any':
      return variantShapes(shape).some((variant) => canShow(variant, value))
  }
}

/** How many of an object's fields speak against this shape. Of two that can show a value, the lower is taken. */
function misfit(shape: Shape, value: Json): number {
  if (!canShow(shape, value)) return Infinity
  if (shape.kind === 'text' || shape.kind === 'map') return 0.5
  if (shape.kind !== 'group') return 0
  const names = fieldNames(shape.schema)
  const missing = listOr(shape.schema.required).filter((name) => partOf(value, String(name)) === undefined)
  const against = Object.entries(objectOr(value)).map(([name, part]): number =>
    names.includes(name) ? (canShow(fieldShape(shape, name), part) ? 0 : 100) : 1,
  )
  return against.reduce((sum, each) => sum + each, missing.length)
}

export function bestVariant(shape: Shape, value: Json): number {
  const misfits = variantShapes(shape).map((variant) => misfit(variant, value))
  return misfits.indexOf(Math.min(...misfits))
}
