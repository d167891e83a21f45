// What a trigger's expressions make of a delivery.

import { z } from 'zod'
import type { RunRequest } from '../../core/contract/run.js'
import type { TriggerConfig } from '../../core/contract/trigger.js'
import { label } from '../../core/contract/values.js'
import { ExpressionError } from '../../core/expression/errors.js'
import { render } from '../../core/expression/template.js'
import type { Scope } from '../../core/expression/types.js'
import type { Headers } from '../../core/triggers/headers.js'
import { type TemplateField, templateOf } from '../../core/triggers/templates.js'
import type { Json } from '../../core/values/json.js'
import { formatPath, toPath } from '../../core/values/path.js'
import { ValueError } from '../../core/values/value-error.js'
import { fileIdsIn } from '../../store/files.js'
import { invalid } from '../http/problems.js'
import { type Attachment, attach, MOST_FILES, type Payload } from './payload.js'

const name = z.union([label, z.int().transform(String)])
// With a stray space, the run would be a stranger's, and the person who was meant could approve it.
const userName = name.refine((text) => text === text.trim())
const encodedFile = z.object({
  name: z.string().nullish(),
  type: z.string().nullish(),
  // Node's decoder passes over what is not base64, and would give other bytes than were meant.
  base64: z
    .string()
    .transform((text) => text.replace(/\s/g, ''))
    .refine((text) => /^[\w+/-]*={0,2}$/.test(text) && text.replace(/=+$/, '').length % 4 !== 1, 'is not base64'),
})

const NAME = 'a name of 1 to 200 characters'
const FILES = `a list of up to ${MOST_FILES} files, each { name, type, base64 }`

export type Wanted = { request: RunRequest; tenant?: string; user?: string; files: Attachment[] }

/** Undefined if the trigger does not have the field. */
function fieldOf(trigger: TriggerConfig, field: TemplateField, scope: Scope): Json | undefined {
  const template = templateOf(trigger, field)
  try {
    return template && render(template, scope)
  } catch (error) {
    if (!(error instanceof ExpressionError || error instanceof ValueError)) throw error
    throw invalid('expression_failed', [{ path: field, message: error.message }])
  }
}

/** Undefined if the trigger's `if` passes the delivery over. Of its files, those that the input refers to are kept. */
export function requestOf(
  trigger: TriggerConfig,
  { body, files: sent }: Payload,
  headers: Headers,
): Wanted | undefined {
  const read = <Value>(field: TemplateField, schema: z.ZodType<Value>, expected: string): Value | undefined => {
    const parsed = schema.optional().safeParse(fieldOf(trigger, field, { body, headers }))
    if (parsed.success) return parsed.data
    const inner = parsed.error.issues.find(({ path }) => path.length > 0)
    const cause = inner ? [{ path: formatPath([field, ...toPath(inner.path)]), message: inner.message }] : []
    throw invalid('expression_failed', [{ path: field, message: `has to give ${expected}` }, ...cause])
  }
  if (read('if', z.boolean(), 'true or false') === false) return undefined

  const encoded = read('files', z.array(encodedFile).max(MOST_FILES), FILES) ?? []
  const files = [
    ...sent,
    ...encoded.map((file) => attach(file.name ?? 'file', file.type ?? undefined, Buffer.from(file.base64, 'base64'))),
  ]
  const given = fieldOf(trigger, 'input', { body, headers, files: files.map(({ reference }) => reference) })
  const input = given === undefined ? body : given
  const used = new Set(files.length > 0 ? fileIdsIn(input) : [])
  return {
    request: { graph: trigger.graph, input, thread: read('thread', name.nullable(), `${NAME}, or null`) ?? undefined },
    // Never null, which would make a tenant's delivery the operator's, and let a person approve their own.
    tenant: read('tenant', name, NAME),
    user: read('user', userName, `${NAME}, with no space at its ends`),
    files: files.filter(({ reference }) => used.has(reference.id)),
  }
}
