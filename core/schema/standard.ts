// A tool's `input` and `output` are zod schemas or JSON Schema. The rest of Belay sees only the latter.

import type { ToolDefinition, TypedSchema } from '../contract/tool.js'
import type { Json, JsonObject } from '../values/json.js'
import { formatPath, toPath } from '../values/path.js'
import { toJson } from '../values/to-json.js'
import { validate } from './validate.js'
import { describeViolations, type Violation } from './violations.js'

export type Schema = ToolDefinition<unknown>['input']
export type Refused = { problem: string; violations?: Violation[] }
export type Parsed = { value: unknown } | Refused

export function isTyped(schema: Schema): schema is TypedSchema {
  return '~standard' in schema
}

export function jsonSchemaOf(schema: Schema): JsonObject {
  if (!isTyped(schema)) return toJson(schema) as JsonObject
  const { jsonSchema } = schema['~standard']
  if (jsonSchema === undefined)
    throw new Error('its schema library cannot write JSON Schema: use zod 4 or plain JSON Schema')
  const { $schema, ...rest } = toJson(jsonSchema.input({ target: 'draft-2020-12' })) as JsonObject
  return rest
}

export async function parseWith(schema: Schema, value: Json): Promise<Parsed> {
  if (!isTyped(schema)) {
    const violations = validate(schema as JsonObject, value)
    return violations.length === 0 ? { value } : { problem: describeViolations(violations), violations }
  }
  const result = await schema['~standard'].validate(value)
  if (result.issues === undefined) return { value: result.value }
  const violations = result.issues.map(({ path = [], message }) => {
    const steps = path.map((step) => (typeof step === 'object' ? step.key : step))
    return { path: formatPath(toPath(steps)), message }
  })
  return { problem: describeViolations(violations), violations }
}
