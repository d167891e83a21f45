// What is known of a value before a run. A type may allow more than can occur but never less, so whatever it rules
// out is certain.

import { groupBy } from '../../collections/group-by.js'
import { isJsonObject, type Json } from '../../values/json.js'

export type Type = {
  /** The value is one of these. There is always at least one. */
  variants: Variant[]
  /** The value may never come, or a person may put another in its place. A fault in its use is then only a warning. */
  tentative?: boolean
}
export type Variant = Scalar | ListType | MapType

export type Scalar = {
  kind: 'null' | 'bool' | 'number' | 'string'
  values?: ReadonlySet<Json>
  /** `values` are a declared choice, as opposed to constants that happen to be written in the graph. */
  isEnum?: boolean
  isWhole?: boolean
}
/** Inner types are functions, so that a recursive schema is unfolded only as far as it is read. */
export type ListType = { kind: 'list'; item: () => Type; items?: Type[] }
export type Field = { type: () => Type; required: boolean }
export type MapType = {
  kind: 'map'
  fields: ReadonlyMap<string, Field>
  /** The type of any other field. Without it, there are no others. */
  rest?: () => Type
  /** If a model writes the value, and its schema does not invite other fields: the words that the model is told. */
  promptWords?: ReadonlySet<string>
}

export const MAX_VARIANTS = 32
const MAX_MERGED_VALUES = 200

const typeOf = (variant: Variant): Type => ({ variants: [variant] })
export const NULL: Type = typeOf({ kind: 'null' })
export const BOOL: Type = typeOf({ kind: 'bool' })
export const NUMBER: Type = typeOf({ kind: 'number' })
export const STRING: Type = typeOf({ kind: 'string' })
export const LIST: Type = typeOf({ kind: 'list', item: () => ANY })
export const MAP: Type = typeOf({ kind: 'map', fields: new Map(), rest: () => ANY })
export const ANY: Type = { variants: [NULL, BOOL, NUMBER, STRING, LIST, MAP].flatMap(({ variants }) => variants) }

export const isAny = ({ variants }: Type): boolean => variants === ANY.variants
export const isScalar = (variant: Variant): variant is Scalar => variant.kind !== 'list' && variant.kind !== 'map'
export const listsIn = ({ variants }: Type): ListType[] => variants.filter((variant) => variant.kind === 'list')
export const mapsIn = ({ variants }: Type): MapType[] => variants.filter((variant) => variant.kind === 'map')

export function tentative(type: Type, applies: boolean = true): Type {
  return applies ? { ...type, tentative: true } : type
}

export function listOf(item: Type): Type {
  return typeOf({ kind: 'list', item: () => item })
}

export function tupleOf(items: Type[]): Type {
  const item = tentative(union(items), items.length === 0)
  return typeOf({ kind: 'list', item: () => item, items })
}

/** A map with these fields and no others. */
export function recordOf(entries: [string, Type][], optional: string[] = []): Type {
  const fields = entries.map(([name, type]): [string, Field] => [
    name,
    { type: () => type, required: !optional.includes(name) },
  ])
  return typeOf({ kind: 'map', fields: new Map(fields) })
}

export function enumOf(values: readonly string[]): Type {
  return typeOf({ kind: 'string', values: new Set(values), isEnum: true })
}

export function kindOf(value: Json): Variant['kind'] {
  if (value === null) return 'null'
  if (typeof value === 'object') return Array.isArray(value) ? 'list' : 'map'
  if (typeof value === 'boolean') return 'bool'
  return typeof value === 'number' ? 'number' : 'string'
}

export function literalType(value: Json): Type {
  if (Array.isArray(value)) return tupleOf(value.map(literalType))
  if (isJsonObject(value)) return recordOf(Object.entries(value).map(([name, field]) => [name, literalType(field)]))
  return typeOf({ kind: kindOf(value) as Scalar['kind'], values: new Set([value]) })
}

/** Nothing is known of a union of no types, or of too many. */
export function union(types: Type[]): Type {
  const isTentative = types.some((type) => type.tentative)
  if (types.length === 0 || types.some(isAny)) return tentative(ANY, isTentative)
  const all = [...new Set(types.flatMap(({ variants }) => variants))]
  const scalars = [...groupBy(all.filter(isScalar), ({ kind }) => kind).values()].flatMap(mergeScalars)
  const variants = [...scalars, ...all.filter((variant) => !isScalar(variant))]
  return tentative(variants.length > MAX_VARIANTS ? ANY : { variants }, isTentative)
}

function mergeScalars(ofOneKind: Scalar[]): Scalar[] {
  const [first, second] = ofOneKind
  if (!first || !second) return ofOneKind
  const count = ofOneKind.reduce((sum, { values }) => sum + (values?.size ?? Infinity), 0)
  if (count > MAX_MERGED_VALUES) return [{ kind: first.kind }]
  const values = new Set(ofOneKind.flatMap((scalar) => [...(scalar.values ?? [])]))
  return [{ kind: first.kind, values, isEnum: ofOneKind.some(({ isEnum }) => isEnum) }]
}

export const orNull = (type: Type): Type => union([type, NULL])

/** The variants that pass `test`, or the type itself if none does. */
function narrowed(type: Type, test: (variant: Variant) => boolean): Type {
  const variants = type.variants.filter(test)
  return variants.length === 0 || variants.length === type.variants.length ? type : { ...type, variants }
}

export const withoutNull = (type: Type): Type => (isAny(type) ? type : narrowed(type, ({ kind }) => kind !== 'null'))

/** The items of whatever lists the type allows. */
export function itemOf(type: Type): Type {
  return tentative(union(listsIn(type).map(({ item }) => item())), type.tentative === true)
}

/** A list gives its items, and anything else itself. */
export function flattened(type: Type): Type {
  const parts = type.variants.map((variant) => (variant.kind === 'list' ? variant.item() : typeOf(variant)))
  return tentative(union(parts), type.tentative === true)
}

const KIND_NAMES = { null: 'null', bool: 'true or false', number: 'a number', string: 'a string', list: 'a list' }

export function describeType({ variants }: Type): string {
  const names = variants.map((variant) => {
    if (variant.kind === 'map') return 'a map'
    return variant.kind === 'number' && variant.isWhole ? 'a whole number' : KIND_NAMES[variant.kind]
  })
  return [...new Set(names)].join(' or ')
}
