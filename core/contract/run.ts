import { z } from 'zod'
import { FAILURE_CODES, LAYERS } from '../errors/failure.js'
import { STRENGTHS } from '../loop/evidence.js'
import { LIMIT_KINDS } from '../loop/lines.js'
import { OUTAGE_REASONS } from '../loop/outage.js'
import { Effect } from './effect.js'
import { anyJson, duration, jsonObject, label, timestamp } from './values.js'

export const RUN_STATUSES = ['queued', 'running', 'waiting', 'paused', 'succeeded', 'failed', 'cancelled'] as const
export type RunStatus = (typeof RUN_STATUSES)[number]

/** Why Belay starts runs of its own. */
export const RUN_PURPOSES = ['trial', 'lesson'] as const
export type RunPurpose = (typeof RUN_PURPOSES)[number]

export function hasEnded(status: RunStatus): status is 'succeeded' | 'failed' | 'cancelled' {
  return status === 'succeeded' || status === 'failed' || status === 'cancelled'
}

export const RunBudget = z
  .strictObject({
    usd: z.number().positive().max(1e9).optional(),
    tokens: z.number().int().positive().optional(),
    time: duration.optional(),
  })
  .meta({ id: 'Budget' })
export type RunBudget = z.infer<typeof RunBudget>

const { usd, tokens, time } = RunBudget.shape
export const RetryRequest = z.strictObject({
  budget: z
    .strictObject({ usd: usd.nullable(), tokens: tokens.nullable(), time: time.nullable() })
    .partial()
    .optional()
    .describe('New totals, which include what has been spent. `null` lifts a limit, and one that is left out stays.'),
})
export type RetryRequest = z.infer<typeof RetryRequest>

export const RunRequest = z
  .strictObject({
    graph: label,
    input: anyJson.optional(),
    version: label.optional().describe('A saved version of the graph. By default the newest.'),
    thread: label
      .optional()
      .describe('An owner’s runs of one thread take turns, and `memory: thread` agents remember them.'),
    budget: RunBudget.optional().describe("Each field replaces the graph's."),
    metadata: jsonObject.optional(),
  })
  .meta({ id: 'RunRequest' })
export type RunRequest = z.infer<typeof RunRequest>

const RunError = z
  .object({
    code: z.enum(FAILURE_CODES),
    layer: z.enum(LAYERS),
    node: z.string().nullable(),
    message: z.string(),
    reason: z.string().optional(),
    comment: z.string().optional(),
    progress: jsonObject.optional(),
    budget: z.enum(['tenant', 'run', 'node']).optional(),
  })
  .meta({ id: 'RunError' })

export const Usage = z
  .object({
    inputTokens: z.number().nullable(),
    outputTokens: z.number().nullable(),
    costUsd: z.number().nullable().describe('Null when a model without a price was used.'),
    unmeteredCalls: z.number().optional().describe('Model calls in flight or cut off, which the figures leave out.'),
  })
  .meta({ id: 'Usage' })
export type Usage = z.infer<typeof Usage>

const strength = z.enum(STRENGTHS)

export const NodeView = z
  .object({
    status: z.enum(['pending', 'skipped', 'running', 'waiting', 'succeeded', 'failed', 'cancelled']),
    visits: z.number().int(),
    output: anyJson,
    error: RunError.optional(),
    cause: z.string().optional().describe('Why it was skipped.'),
    evidence: z
      .object({ strength, checks: z.array(z.object({ kind: z.string(), expected: z.string(), strength })) })
      .optional()
      .describe('The checks that passed, and how strong the weakest was.'),
  })
  .meta({ id: 'Node' })
export type NodeView = z.infer<typeof NodeView>

export const ModelWait = z
  .object({
    model: z.string(),
    reason: z.enum(OUTAGE_REASONS),
    calls: z.number().int().describe('How many of the run’s calls wait for it.'),
    since: timestamp,
    until: timestamp.describe('When the first of them gives up.'),
  })
  .meta({ id: 'ModelWait' })
export type ModelWait = z.infer<typeof ModelWait>

export const LineWait = z
  .object({
    limit: z.enum(LIMIT_KINDS),
    name: z.string().nullable().describe('The model or the tool.'),
    calls: z.number().int().describe('How many of the run’s calls wait for it.'),
    since: timestamp,
  })
  .meta({ id: 'LineWait' })
export type LineWait = z.infer<typeof LineWait>

export const RunSummary = z
  .object({
    id: z.string(),
    graph: z.object({ name: z.string(), version: z.string() }),
    status: z.enum(RUN_STATUSES),
    inputSummary: z.string().describe('The start of its input, in one line.'),
    error: RunError.nullable(),
    failureGroup: z.string().nullable().describe('The same for the failed runs that have the same cause.'),
    waitingFor: z.array(ModelWait).describe('The models whose providers are down, or limit their rate.'),
    inLine: z.array(LineWait).describe('The limits whose room its calls are waiting for.'),
    usage: Usage,
    budget: RunBudget,
    attempt: z.number().int().describe('1, and one more for each retry or reset after a failure.'),
    undoing: z.boolean().describe('It has ended, and its effects are still being undone.'),
    thread: z.string().nullable(),
    metadata: jsonObject,
    submittedBy: z.string().describe("The person's id, else the key's name."),
    owner: z.string().describe('Such as `key:shop`, `tenant:acme`, `user:ann` or `tenant:acme/user:ann`.'),
    tenant: z.string().nullable(),
    forkedFrom: z.string().nullable(),
    purpose: z.enum(RUN_PURPOSES).nullable().describe('Set on an eval’s trial, and on a run that drafts a lesson.'),
    temporal: z.object({ workflowId: z.string(), url: z.string().nullable() }),
    createdAt: timestamp,
    startedAt: timestamp.nullable(),
    updatedAt: timestamp,
    endedAt: timestamp.nullable(),
  })
  .meta({ id: 'RunSummary' })
export type RunSummary = z.infer<typeof RunSummary>

export const Run = RunSummary.extend({ input: anyJson, output: anyJson, nodes: z.record(z.string(), NodeView) }).meta({
  id: 'Run',
})
export type Run = z.infer<typeof Run>

export const RunEvent = z
  .object({ seq: z.number().int(), type: z.string(), node: z.string().nullable(), at: timestamp, data: jsonObject })
  .meta({ id: 'Event' })
export type RunEvent = z.infer<typeof RunEvent>

export const ForkRequest = z
  .strictObject({
    from: label.describe('The node to run again, along with everything downstream of it.'),
    input: anyJson.optional(),
    version: label.optional().describe('A saved version of the graph, or `latest`. By default the same one.'),
    thread: z
      .literal('continue')
      .optional()
      .describe('Makes the fork the latest run of its thread. By default it only reads the thread.'),
    effects: z
      .enum(['reuse', 'repeat'])
      .optional()
      .describe('Answers in advance for the effects that may no longer stand. By default a person is asked.'),
  })
  .meta({ id: 'ForkRequest' })
export type ForkRequest = z.infer<typeof ForkRequest>

export const Forecast = z
  .object({
    reuse: z.array(z.string()).describe('Nodes that keep their result.'),
    run: z.array(z.string()).describe('Nodes that run, unless what they read turns out unchanged or they are skipped.'),
    effects: z
      .array(Effect)
      .optional()
      .describe('Effects that a fork would reuse, but that later ones may have reversed, if there are any.'),
  })
  .meta({ id: 'Forecast' })
export type Forecast = z.infer<typeof Forecast>
