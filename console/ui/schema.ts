// Reading a JSON Schema, whose parts may be anything.

import { listOr, objectOr, partOf } from '../json.js'
import type { Json, JsonObject } from '../types.js'

/** A schema that has no `$ref` or `allOf` left at its top, and the schema that references inside it start from. */
export type Resolved = { schema: JsonObject; root: JsonObject }

/** References may run in a circle, or double at each step. */
const MOST_REFERENCES = 100

export function fieldNames(schema: JsonObject): string[] {
  return [...new Set([...Object.keys(objectOr(schema.properties)), ...listOr(schema.required).map(String)])]
}

/** A schema that asks for what both do. Where they both set a keyword, the second counts, and the server checks the first. */
export function merged(one: JsonObject, other: JsonObject): JsonObject {
  const both = { ...one, ...other }
  if (one.required && other.required) both.required = [...listOr(one.required), ...listOr(other.required)]
  if (!one.properties || !other.properties) return both
  const names = Object.keys({ ...objectOr(one.properties), ...objectOr(other.properties) })
  const property = (name: string): Json => ({
    allOf: [partOf(one.properties, name) ?? {}, partOf(other.properties, name) ?? {}],
  })
  return { ...both, properties: Object.fromEntries(names.map((name) => [name, property(name)])) }
}

function target(root: JsonObject, reference: string): Json | undefined {
  const [start, ...steps] = reference.split('/')
  const nameOf = (step: string): string => decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~')
  return start === '#' ? steps.map(nameOf).reduce<Json | undefined>(partOf, root) : undefined
}

export function resolve(given: Json | undefined, outer: JsonObject): Resolved {
  const root = typeof objectOr(given).$id === 'string' ? objectOr(given) : outer
  let followed = 0
  const flatten = (part: Json | undefined): JsonObject => {
    const { $ref, allOf, ...own } = objectOr(part)
    const referred = typeof $ref === 'string' && ++followed <= MOST_REFERENCES ? [target(root, $ref)] : []
    return [...[...referred, ...listOr(allOf)].map(flatten), own].reduce(merged)
  }
  return { schema: flatten(given), root }
}
