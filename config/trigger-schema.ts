import { z } from 'zod'
import { GRAPH_NAME, GRAPH_NAME_HINT } from '../core/compile/format.js'
import type { Config } from '../core/contract/config.js'
import { TRIGGER_SCHEMES, type TriggerConfig } from '../core/contract/trigger.js'
import { readsIn } from '../core/expression/reads.js'
import type { Read } from '../core/expression/types.js'
import { isCredential } from '../core/triggers/headers.js'
import { callerNameOf, TEMPLATE_FIELDS, type TemplateField, templateOf } from '../core/triggers/templates.js'
import { expressionProblems } from './expressions.js'
import { type ConfigProblem, fields, name, text } from './fields.js'
import { isSigningSecret } from './service-schema.js'

const trigger: z.ZodType<TriggerConfig> = fields({
  graph: z.string().regex(GRAPH_NAME, GRAPH_NAME_HINT),
  scheme: z.enum(TRIGGER_SCHEMES, `must be one of ${TRIGGER_SCHEMES.join(', ')}`).optional(),
  secret: z.union([text, z.array(text).min(1)], 'must be a text or a list of such (is its environment variable set?)'),
  input: z.json().optional(),
  if: text.optional(),
  thread: text.optional(),
  tenant: text.optional(),
  user: text.optional(),
  files: z.json().optional(),
}).refine(({ scheme = 'standard', secret }) => scheme !== 'standard' || [secret].flat().every(isSigningSecret), {
  path: ['secret'],
  error: 'must be whsec_ and 24 to 64 bytes in base64, unless scheme names another way of signing',
})

export const triggers = z.record(name.max(100), trigger)

function headerProblem([variable, header]: Read): string[] {
  if (variable !== 'headers' || typeof header !== 'string') return []
  if (header !== header.toLowerCase()) return [`write the header "${header}" in lower case`]
  return isCredential(header) ? [`cannot read the header "${header}", which may hold a secret`] : []
}

function fieldProblems(name: string, trigger: TriggerConfig, field: TemplateField): ConfigProblem[] {
  const path = ['triggers', name, field]
  const reads = (): Read[] => readsIn(templateOf(trigger, field) ?? { literal: null })
  const variables = ['body', 'headers', ...(field === 'input' ? ['files'] : [])]
  const problems = expressionProblems(path, { reader: `a trigger's ${field}`, variables }, reads)
  if (problems.length > 0) return problems
  if ((field === 'tenant' || field === 'user') && reads().some(([variable]) => variable === 'headers'))
    return [{ path, message: 'cannot come from headers, which are not signed: take it from the body' }]
  return reads()
    .flatMap(headerProblem)
    .map((message) => ({ path, message }))
}

/** A mistake in a trigger would otherwise show only when a delivery meets it. */
export function triggerProblems({ triggers, keys }: Config): ConfigProblem[] {
  return Object.entries(triggers).flatMap(([name, trigger]) => [
    ...TEMPLATE_FIELDS.flatMap((field) => fieldProblems(name, trigger, field)),
    ...keys
      .filter((key) => key.name === callerNameOf(name))
      .map((key) => ({ path: ['triggers', name], message: `the key "${key.name}" would own its runs: rename one` })),
  ])
}
