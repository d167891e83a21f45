// Reads a JSON Schema as a type. A keyword only ever rules values out, so it is safe to pass over any.

import { groupBy } from '../../collections/group-by.js'
import { member } from '../../expression/values.js'
import { isJsonObject, type Json, type JsonObject, own } from '../../values/json.js'
import {
  ANY,
  type Field,
  isAny,
  kindOf,
  type ListType,
  MAX_VARIANTS,
  type MapType,
  type Scalar,
  type Type,
  union,
  type Variant,
} from './type.js'

const ALL_TYPES = ['null', 'boolean', 'number', 'string', 'array', 'object']
const MAX_DEPTH = 40
/** Combining `allOf` and `anyOf` can take exponential work. Beyond this much, the rest of a schema is unknown. */
const MAX_WORK = 5000

/** `promptWords` has the words that a model is told, if it is a model that writes the value. */
export function typeFromSchema(schema: JsonObject | undefined, promptWords?: ReadonlySet<string>): Type {
  return schema === undefined ? ANY : new SchemaReader(schema, promptWords).read(schema)
}

function once(compute: () => Type): () => Type {
  let type: Type | undefined
  return () => {
    type ??= compute()
    return type
  }
}

class SchemaReader {
  private readonly types: Map<JsonObject, Type> = new Map()
  /** An inner `$id` changes what the references below it mean. */
  private readonly followsReferences: boolean
  private work: number = 0

  constructor(
    private readonly root: JsonObject,
    private readonly promptWords: ReadonlySet<string> | undefined,
  ) {
    this.followsReferences = !JSON.stringify({ ...root, $id: undefined }).includes('"$id":')
  }

  read(schema: Json | undefined, depth: number = 0): Type {
    if (!isJsonObject(schema) || depth > MAX_DEPTH) return ANY
    const known = this.types.get(schema)
    if (known) return known
    // A schema that comes back to itself without entering a field adds nothing the second time.
    this.types.set(schema, ANY)
    const each = (list: Json | undefined): Type[] =>
      Array.isArray(list) ? list.map((part) => this.read(part, depth + 1)) : []
    const parts = [
      this.ownType(schema),
      listedValues(schema),
      this.read(this.target(schema.$ref), depth + 1),
      union(each(schema.anyOf)),
      union(each(schema.oneOf)),
      ...each(schema.allOf),
    ]
    const type = parts.reduce((a, b) => this.both(a, b))
    this.types.set(schema, type)
    return type
  }

  private target(reference: Json | undefined): Json | undefined {
    if (typeof reference !== 'string' || !this.followsReferences || !/^#(\/[^%]*)?$/.test(reference)) return undefined
    let found: Json | undefined = this.root
    for (const token of reference.split('/').slice(1)) {
      const step = token.replaceAll('~1', '/').replaceAll('~0', '~')
      found = member(found ?? null, Array.isArray(found) ? Number(step) : step)
    }
    return found
  }

  private ownType(schema: JsonObject): Type {
    if (['type', 'properties', 'required', 'additionalProperties', 'items'].every((key) => schema[key] === undefined))
      return ANY
    const names = new Set([schema.type ?? ALL_TYPES, schema.nullable === true ? 'null' : []].flat())
    const variants = [...names].flatMap((name): Variant[] => {
      if (name === 'object') return [this.mapType(schema)]
      if (name === 'array') return [this.listType(schema)]
      if (name === 'integer') return [{ kind: 'number', isWhole: true }]
      if (name === 'boolean') return [{ kind: 'bool' }]
      return name === 'null' || name === 'number' || name === 'string' ? [{ kind: name }] : ANY.variants
    })
    return variants.length === 0 ? ANY : { variants }
  }

  private listType({ items, prefixItems }: JsonObject): ListType {
    return { kind: 'list', item: () => (prefixItems === undefined ? this.read(items) : ANY) }
  }

  private mapType({ properties, required, additionalProperties, patternProperties }: JsonObject): MapType {
    const listed = isJsonObject(properties) ? properties : {}
    const needed = new Set(Array.isArray(required) ? required.map(String) : [])
    const fields = [...new Set([...Object.keys(listed), ...needed])].map((name): [string, Field] => {
      const property = own(listed, name)
      // A default may be filled in for a field that is left out.
      const hasDefault = isJsonObject(property) && property.default !== undefined
      return [name, { type: () => this.read(property), required: needed.has(name) && !hasDefault }]
    })
    const others = patternProperties === undefined ? additionalProperties : true
    return {
      kind: 'map',
      fields: new Map(fields),
      rest: others === false ? undefined : () => this.read(others),
      promptWords: others === undefined ? this.promptWords : undefined,
    }
  }

  private both(a: Type, b: Type): Type {
    if (isAny(a) || a === b) return b
    if (isAny(b)) return a
    const variants: Variant[] = []
    for (const left of a.variants) {
      for (const right of b.variants.filter(({ kind }) => kind === left.kind)) {
        if (++this.work > MAX_WORK) return ANY
        variants.push(this.bothVariants(left, right))
      }
    }
    return variants.length === 0 || variants.length > MAX_VARIANTS ? ANY : { variants }
  }

  private bothVariants(a: Variant, b: Variant): Variant {
    if (a.kind === 'map' && b.kind === 'map') return this.bothMaps(a, b)
    if (a.kind === 'list' && b.kind === 'list') return { kind: 'list', item: this.bothLater(a.item, b.item) }
    return { ...a, ...b } as Scalar
  }

  private bothMaps(a: MapType, b: MapType): MapType {
    const fields = new Map(a.fields)
    for (const [name, right] of b.fields) {
      const left = fields.get(name)
      const type = left ? this.bothLater(left.type, right.type) : right.type
      fields.set(name, { type, required: right.required || left?.required === true })
    }
    this.work += fields.size / 10
    return {
      kind: 'map',
      fields,
      rest: a.rest && b.rest && this.bothLater(a.rest, b.rest),
      promptWords: a.promptWords && b.promptWords,
    }
  }

  private bothLater(a: () => Type, b: () => Type): () => Type {
    // Each of these may call another, so they count for more: the chain has to fit on the stack.
    this.work += 4
    return once(() => this.both(a(), b()))
  }
}

function listedValues(schema: JsonObject): Type {
  const values = schema.const === undefined ? schema.enum : [schema.const]
  if (!Array.isArray(values) || values.length === 0) return ANY
  const variants = [...groupBy(values, kindOf)].flatMap(([kind, group]): Variant[] =>
    kind === 'list' || kind === 'map'
      ? ANY.variants.filter((variant) => variant.kind === kind)
      : [{ kind, values: new Set(group), isEnum: true }],
  )
  return { variants }
}
