// A graph's schemas are checked as JSON Schema. What zod leaves out of that, it leaves out in silence.

import type { z } from 'zod'
import { isJsonObject, type Json } from '../../core/values/json.js'

type Written = { zodSchema: z.core.$ZodType; jsonSchema: { default?: unknown }; path: (string | number)[] }
/** A schema's definition, or that of one of its checks. */
type Rule = { type?: string; check?: string; format?: string; pattern?: RegExp; [setting: string]: unknown }

/** Formats that zod checks with code, beyond any pattern that it writes. */
const COMPUTED_FORMATS = ['jwt', 'credit_card']

function atField(path: Written['path']): string {
  const field = path.filter((step) => step !== 'properties').join('.')
  return field && ` at "${field}"`
}

function lossIn({
  type,
  check = '',
  format = '',
  pattern,
  fn,
  hostname,
  protocol,
  normalize,
}: Rule): string | undefined {
  if (type === 'pipe' || ['custom', 'overwrite', 'property'].includes(check))
    return 'the refine(), transform(), trim() or the like'
  if (pattern && /[ims]/.test(pattern.flags)) return `the flags of ${pattern}`
  if (format === 'url' && (hostname || protocol || normalize)) return "a URL's hostname, protocol or normalize"
  return COMPUTED_FORMATS.includes(format) || (fn && !pattern) ? `the format "${format}"` : undefined
}

/** A value that such a rule refuses or changes would pass as it is. */
export function refuseLostRules({ zodSchema, jsonSchema, path }: Written): void {
  const { def } = zodSchema._zod
  for (const rule of [def, ...(def.checks ?? []).map(({ _zod }) => _zod.def)]) {
    const loss = lossIn(rule as Rule)
    if (loss === undefined) continue
    throw new Error(
      `A graph's schemas are checked as JSON Schema, which cannot hold ${loss}${atField(path)}. Do that with a regex() without flags, in a check or in g.code().`,
    )
  }
  // zod hides whether a default is a function, but calls it anew at each reading.
  if (
    'defaultValue' in def &&
    'default' in jsonSchema &&
    JSON.stringify(def.defaultValue) !== JSON.stringify(jsonSchema.default)
  )
    throw new Error(
      `The default${atField(path)} is computed, and every run would get the same one. Make the field optional(), and compute it in g.code().`,
    )
}

const SCHEMAS_BY_NAME = ['properties', 'patternProperties', '$defs']
const SCHEMAS = ['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf']

/** A run's input gets only the defaults that stand under `properties` and `items`. */
export function refuseUnfilledDefaults(schema: Json, path: string[] = [], isFilled: boolean = true): void {
  if (!isJsonObject(schema)) return
  if ('default' in schema && !isFilled)
    throw new Error(
      `The default${atField(path)} would not be filled in, as it is inside a union, nullable(), record, tuple, or a schema that is recursive or has an id. Make the field optional(), and read it with coalesce().`,
    )
  for (const [keyword, value] of Object.entries(schema)) {
    if (![...SCHEMAS_BY_NAME, ...SCHEMAS].includes(keyword)) continue
    const isReached = isFilled && ['properties', 'items'].includes(keyword)
    if (SCHEMAS_BY_NAME.includes(keyword) && isJsonObject(value))
      for (const [name, part] of Object.entries(value)) refuseUnfilledDefaults(part, [...path, name], isReached)
    else for (const part of [value].flat()) refuseUnfilledDefaults(part, path, isReached)
  }
}
