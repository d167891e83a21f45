import { objectOr } from '../json.js'
import type { JsonObject } from '../types.js'

/** The graph's own schema. A graph without one takes anything, and is offered the fields that its expressions name. */
export function inputSchemaOf(definition: JsonObject): JsonObject {
  const { input, description, ...rest } = definition
  if (Object.keys(objectOr(input)).length > 0) return objectOr(input)
  const names = [...JSON.stringify(rest).matchAll(/(?<![\w.])input\.\??([A-Za-z_]\w*)(?![\w(])/g)].map(
    ([, name]) => name,
  )
  return { type: 'object', properties: Object.fromEntries(names.map((name) => [name, {}])), additionalProperties: true }
}
