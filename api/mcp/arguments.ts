// What the tools take.

import type { StandardSchemaWithJSON } from '@modelcontextprotocol/server'
import { z } from 'zod'
import type { Plan } from '../../core/compile/plan.js'
import { anyJson, label } from '../../core/contract/values.js'
import { validateInput } from '../../core/schema/validate.js'
import { isJsonObject, type Json } from '../../core/values/json.js'

/** Clients give up on a call after a minute. */
const wait = z.number().min(0).max(50).default(10).describe('How many seconds to wait for the run before answering.')

export const RunArguments = z.strictObject({ runId: label })
export const StatusArguments = RunArguments.extend({ wait })

const StartArguments = z.strictObject({
  input: anyJson.optional(),
  idempotencyKey: label.describe(
    'A new random text for each job. Send the same one again only to repeat a call whose answer you did not get.',
  ),
  thread: label.optional().describe('Runs of one thread take turns, and may remember the earlier ones.'),
  wait,
})
export type StartArguments = z.infer<typeof StartArguments>
/** For a graph that has no schema to catch the JSON text that models often send in place of an object. */
const StartWithObject = StartArguments.refine(({ input = {} }) => isJsonObject(input), {
  path: ['input'],
  error: 'must be an object',
})
const START_SCHEMA = z.toJSONSchema(StartArguments, { io: 'input' })

/** A schema's pointers into itself have to follow it to its place in another. One with an `$id` is its own root. */
function movedTo(pointer: string, schema: Json): Json {
  if (Array.isArray(schema)) return schema.map((item) => movedTo(pointer, item))
  if (!isJsonObject(schema) || typeof schema.$id === 'string') return schema
  const move = (key: string, value: Json): Json =>
    key === '$ref' && typeof value === 'string' ? value.replace(/^#(?=\/|$)/, pointer) : movedTo(pointer, value)
  return Object.fromEntries(Object.entries(schema).map(([key, value]) => [key, move(key, value)]))
}

/** It shows the graph's schema for `input`, and leaves checking that to the submission. */
export function startArgumentsOf(plan: Plan): StandardSchemaWithJSON<unknown, StartArguments> {
  const describe = (): Record<string, unknown> => {
    const { $schema, ...input } = plan.input ?? { type: 'object' }
    return {
      ...START_SCHEMA,
      properties: { ...START_SCHEMA.properties, input: movedTo('#/properties/input', input) },
      required: [...(validateInput(plan, {}).length > 0 ? ['input'] : []), 'idempotencyKey'],
    }
  }
  const schema = plan.input === undefined ? StartWithObject : StartArguments
  return { '~standard': { ...schema['~standard'], jsonSchema: { input: describe, output: describe } } }
}
