import type { z } from 'zod'
import type { TypedSchema } from '../../core/contract/tool.js'
import { isJsonObject, type Json, type JsonObject } from '../../core/values/json.js'
import { toJson } from '../../core/values/to-json.js'
import type { Untyped } from './values.js'
import { refuseLostRules, refuseUnfilledDefaults } from './zod-losses.js'

/** A zod schema, or JSON Schema. */
export type Schema = TypedSchema | JsonObject

type Side<S, Name extends string> = S extends { '~standard': { types?: Record<Name, infer T> | undefined } }
  ? unknown extends T
    ? Untyped
    : T
  : Untyped
/** A value that meets the schema, and one with its defaults filled in. */
export type Accepted<S> = Side<S, 'input'>
export type Completed<S> = Side<S, 'output'>

type Standard = Partial<z.core.$ZodStandardSchema<z.ZodType> & { jsonSchema: JsonSchemaWriter }>

function standardOf(schema: unknown): Standard | undefined {
  return typeof schema === 'object' || typeof schema === 'function' ? Reflect.get(schema ?? {}, '~standard') : undefined
}

export function writeSchema(schema: unknown): Json {
  const standard = standardOf(schema)
  if (standard === undefined) return toJson(schema)
  if (standard.jsonSchema === undefined)
    throw new Error('This schema library cannot write JSON Schema: use zod 4 or plain JSON Schema.')
  const libraryOptions = standard.vendor === 'zod' ? { override: refuseLostRules } : {}
  const { $schema, ...rest } = toJson(
    standard.jsonSchema.input({ target: 'draft-2020-12', libraryOptions }),
  ) as JsonObject
  return rest
}
type JsonSchemaWriter = { input(options: { target: string; libraryOptions: object }): unknown }

/** The type of `g.input` counts on every default of a typed schema. Plain JSON Schema gives no type. */
export function writeInputSchema(schema: unknown): Json {
  const written = writeSchema(schema)
  if (standardOf(schema) !== undefined) refuseUnfilledDefaults(written)
  return written
}

/** A schema's names and types, without the wording and the bounds, which a function cannot misread. */
export function outlineOf(schema: Json | undefined): Json {
  if (Array.isArray(schema)) return schema.map(outlineOf)
  if (!isJsonObject(schema)) return null
  const outline: JsonObject = {}
  for (const [keyword, value] of Object.entries(schema)) {
    if (['type', 'enum', 'const', '$ref'].includes(keyword)) outline[keyword] = value
    else if (['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf'].includes(keyword))
      outline[keyword] = outlineOf(value)
    else if (['properties', '$defs', 'definitions'].includes(keyword) && isJsonObject(value))
      outline[keyword] = Object.fromEntries(Object.entries(value).map(([name, part]) => [name, outlineOf(part)]))
  }
  return outline
}
