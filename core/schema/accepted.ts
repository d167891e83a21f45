// A typed schema may accept more than its JSON Schema says: z.coerce.number() is written as a number, and takes "5".

import type { JsonObject } from '../values/json.js'
import { toJson } from '../values/to-json.js'
import { isTyped, type Schema } from './standard.js'

/** What zod hands to `override`, as far as it is used here. */
type Visit = { zodSchema: ZodPart; jsonSchema: Record<string, unknown> }
type ZodPart = { _zod: { def: Definition } }
type Definition = {
  type: string
  coerce?: boolean
  in?: ZodPart
  innerType?: ZodPart
  options?: ZodPart[]
  shape?: Record<string, ZodPart>
}

/** These refuse a field that is left out, and a wrapper does if all that it wraps does. */
const PLAIN_TYPES = ['string', 'number', 'boolean', 'enum', 'literal', 'array', 'tuple', 'object', 'record']
const WRAPPERS = ['nullable', 'readonly', 'pipe', 'union']
/** An intersection takes a field that only one of its sides refuses, which `allOf` does not. */
const LENIENT_TYPES = ['catch', 'success', 'intersection']

function converts({ _zod: { def } }: ZodPart): boolean {
  if (def.in !== undefined) return def.in._zod.def.type === 'transform' || converts(def.in)
  return def.coerce === true || LENIENT_TYPES.includes(def.type)
}

/** Errs towards yes. zod's own `required` does not allow for what a conversion makes of a missing value. */
function mayBeLeftOut(part: ZodPart | undefined): boolean {
  if (part === undefined || converts(part)) return true
  const { type, in: first, innerType, options } = part._zod.def
  const inner = options ?? [first ?? innerType]
  return !PLAIN_TYPES.includes(type) && (!WRAPPERS.includes(type) || inner.some(mayBeLeftOut))
}

function widen({ zodSchema, jsonSchema }: Visit): void {
  if (converts(zodSchema)) for (const keyword of Object.keys(jsonSchema)) delete jsonSchema[keyword]
  const { shape } = zodSchema._zod.def
  if (shape === undefined || !Array.isArray(jsonSchema.required)) return
  jsonSchema.required = jsonSchema.required.filter((name) => !mayBeLeftOut(shape[name]))
}

/** A JSON Schema that allows at least all that `schema` does. Undefined if none can be had. */
export function acceptedBy(schema: Schema): JsonObject | undefined {
  try {
    if (!isTyped(schema)) return toJson(schema) as JsonObject
    const { vendor, jsonSchema } = schema['~standard']
    // There is no telling where another library converts.
    if (vendor !== 'zod' || jsonSchema === undefined) return undefined
    const libraryOptions = { unrepresentable: 'any', override: widen }
    const { $schema, ...rest } = toJson(jsonSchema.input({ target: 'draft-2020-12', libraryOptions })) as JsonObject
    return rest
  } catch {
    // The schema still checks values. Graphs just go without its types.
    return undefined
  }
}
