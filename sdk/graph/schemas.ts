import type { z } from 'zod'
import type { TypedSchema } from '../../core/contract/tool.js'
import { isJsonObject, type Json, type JsonObject } from '../../core/values/json.js'
import { toJson } from '../../core/values/to-json.js'
import type { Untyped } from './values.js'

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

/** zod would leave these out in silence, and a value that they refuse or change would then pass as it is. */
function refuseCode({ zodSchema, path }: { zodSchema: z.core.$ZodType; path: (string | number)[] }): void {
  const { type, checks = [] } = zodSchema._zod.def
  const runsCode = checks.some(({ _zod }) => ['custom', 'overwrite'].includes(_zod.def.check))
  if (type !== 'pipe' && !runsCode) return
  const field = path.filter((step) => step !== 'properties').join('.')
  throw new Error(
    `A graph's schemas are checked as JSON Schema, which cannot hold the refine(), transform(), trim() or the like${field && ` at "${field}"`}. Do that in a check or in g.code().`,
  )
}

export function writeSchema(schema: unknown): Json {
  const standard: Partial<z.core.$ZodStandardSchema<z.ZodType> & { jsonSchema: JsonSchemaWriter }> | undefined =
    typeof schema === 'object' || typeof schema === 'function' ? Reflect.get(schema ?? {}, '~standard') : undefined
  if (standard === undefined) return toJson(schema)
  if (standard.jsonSchema === undefined)
    throw new Error('This schema library cannot write JSON Schema: use zod 4 or plain JSON Schema.')
  const libraryOptions = standard.vendor === 'zod' ? { override: refuseCode } : {}
  const { $schema, ...rest } = toJson(
    standard.jsonSchema.input({ target: 'draft-2020-12', libraryOptions }),
  ) as JsonObject
  return rest
}
type JsonSchemaWriter = { input(options: { target: string; libraryOptions: object }): unknown }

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
