import { resolve } from 'node:path'
import { z } from 'zod'
import type { Config } from '../core/contract/config.js'
import type { RuleFunction } from '../core/contract/rule.js'
import type { Policy, ToolDefinition } from '../core/contract/tool.js'
import { parseDuration } from '../core/values/duration.js'
import { isJsonObject } from '../core/values/json.js'
import { channels, person } from './channel-schema.js'
import { count, duration, fields, risk, text, undo } from './fields.js'
import { harnessSections } from './harness-schema.js'
import { modelSchema } from './model-schema.js'
import { oidc } from './oidc-schema.js'
import { api, key, tenants, webhooks } from './service-schema.js'

const DEFAULT_HEARTBEAT_TIMEOUT_MS = 5000
/** Temporal Cloud bills each heartbeat, and counts it against the namespace's rate limit. */
const CLOUD_HEARTBEAT_TIMEOUT_MS = 60_000
const CLOUD_ADDRESS = /\.(tmprl\.cloud|api\.temporal\.io)\.?(:\d+)?$/i
const DEFAULT_MISSING_TIMEOUT_MS = 300_000

const usd = z.number().nonnegative()
const callable = z.custom((value) => typeof value === 'function', 'must be a function')
const schema = z.custom(isJsonObject, 'must be a zod schema or a JSON Schema object')

const toolFields = fields({
  name: z
    .string()
    .regex(/^[\w.-]{1,128}$/, 'must be 1 to 128 letters, digits, _, . or -')
    .refine(
      (name) => !/^(ask_user$|read_result$|graph\.)/.test(name),
      'is reserved: ask_user, read_result and graph.* are built in',
    ),
  description: text,
  input: schema,
  output: schema.optional(),
  risk,
  idempotent: z.boolean().optional(),
  timeout: duration.optional(),
  concurrency: count.optional(),
  costUsd: usd.optional(),
  local: z.boolean().optional(),
  run: callable,
  reconcile: callable.optional(),
  undo: undo.optional(),
  poll: callable.optional(),
  cancel: callable.optional(),
})
  .refine((tool) => !tool.local || tool.risk === 'read', {
    path: ['local'],
    error: 'is only for tools whose risk is read',
  })
  .refine((tool) => !tool.undo || tool.risk !== 'read', {
    path: ['undo'],
    error: 'a read tool has nothing to undo: leave undo out, or raise the risk',
  })
  .refine((tool) => !tool.local || !tool.poll, {
    path: ['poll'],
    error: 'a local tool has to answer at once, so it cannot poll: leave local out',
  })

// Keeps the user's own object, whose methods may rely on `this`.
const tool = z.custom<ToolDefinition>().superRefine((value, context) => {
  for (const { path, message } of toolFields.safeParse(value, { error: sayRequired }).error?.issues ?? []) {
    context.addIssue({ code: 'custom', path, message })
  }
})

/** An expression's value is not known until a call is made, so only a literal's type is checked. */
function orExpression(literal: z.ZodType, expected: string): z.ZodOptional<z.ZodType<z.core.util.JSONType>> {
  const fits = (value: unknown): boolean =>
    String(JSON.stringify(value)).includes('${{') || literal.safeParse(value).success
  return z.json().refine(fits, `must be ${expected}, or an expression in \${{ }}`).optional()
}

const approvers = orExpression(z.array(text).min(1), 'a list of people, keys or roles')
const time = orExpression(duration, 'a duration such as 2h')

const policy: z.ZodType<Policy> = fields({
  tool: text,
  if: text.optional(),
  deny: text.optional(),
  allow: z.literal(true, 'can only be true: to stop or hold a call, use deny or gate').optional(),
  require: z
    .custom<string | RuleFunction>(
      (value) => typeof value === 'function' || typeof value === 'string',
      'must be an expression, or a function of { args, calls, caller }',
    )
    .optional(),
  expected: text.optional(),
  name: text.max(200).optional(),
  gate: fields({
    risk: orExpression(risk, 'read, reversible, costly or irreversible'),
    approvals: orExpression(count, 'a whole number above zero'),
    approvers,
    title: text.optional(),
    show: z.json().optional(),
    timeout: time,
    remind: time,
    escalate: fields({ after: time.unwrap(), approvers: approvers.unwrap() }).optional(),
  }).optional(),
}).refine(
  ({ deny, gate, allow, require }) => [deny, gate, allow, require].filter((field) => field !== undefined).length === 1,
  'needs exactly one of deny, gate, allow and require',
)

const workerFields = fields({
  heartbeatTimeout: duration.optional(),
  missingTimeout: duration.optional(),
  continueAsNewAfter: count.optional(),
})

/** Checks each field by itself, fills in defaults, and resolves paths from `folder`. */
export function configSchema(folder: string, temporalAddress: string = ''): z.ZodType<Config> {
  const heartbeatMs = CLOUD_ADDRESS.test(temporalAddress) ? CLOUD_HEARTBEAT_TIMEOUT_MS : DEFAULT_HEARTBEAT_TIMEOUT_MS
  const worker = workerFields.transform(({ heartbeatTimeout, missingTimeout, ...rest }) => ({
    ...rest,
    heartbeatTimeoutMs: parseDuration(heartbeatTimeout) ?? heartbeatMs,
    missingTimeoutMs: parseDuration(missingTimeout) ?? DEFAULT_MISSING_TIMEOUT_MS,
  }))
  const path = text.transform((value) => resolve(folder, value))
  const harness = harnessSections(folder)
  return fields({
    models: z.record(text, modelSchema(path)).default({}),
    tools: z.array(tool).default([]),
    policies: z.array(policy).default([]),
    keys: z.array(key).default([]),
    oidc: oidc.optional(),
    people: z.array(person).default([]),
    channels: channels.default({}),
    tenants: tenants.default({}),
    selfApproval: z.boolean().default(true),
    api: api.prefault({}),
    webhooks: webhooks.default({}),
    retention: duration.optional(),
    graphs: path.optional(),
    worker: worker.prefault({}),
    ...harness,
    mcp: harness.mcp.default({}),
  })
}

export function sayRequired(issue: z.core.$ZodRawIssue): string | undefined {
  return issue.code === 'invalid_type' && issue.input === undefined ? 'is required' : undefined
}
