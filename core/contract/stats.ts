import { z } from 'zod'
import { LAYERS } from '../errors/failure.js'
import { count, figure, label, moment, timestamp } from './values.js'

const percentiles = z.object({ p50: figure, p95: figure })

export const StatsQuery = z.strictObject({
  version: label.optional().describe('By default all versions together.'),
  tenant: label.optional().describe('Only the runs of this tenant.'),
  since: moment.optional().describe('Only runs submitted at or after this time.'),
  until: moment.optional().describe('Only runs submitted before this time.'),
})
export type StatsQuery = z.infer<typeof StatsQuery>

export const NodeStats = z
  .object({
    executions: count.describe('One for each run or map item in which the node finished.'),
    successRate: figure.describe('The share of executions that succeeded in the end.'),
    retryRate: figure.describe(
      'The share in which a failed call or answer was tried again, or the node had a new attempt.',
    ),
    sendBackRate: figure.describe('The share in which the node was visited more than once.'),
    durationMs: percentiles,
    costUsd: percentiles.extend({ total: figure }),
  })
  .meta({ id: 'NodeStats' })
export type NodeStats = z.infer<typeof NodeStats>

export const CheckStats = z
  .object({
    node: z.string(),
    check: z.string().describe("The check's index in the node's `checks`, or `schema`."),
    passed: count,
    failed: count,
    neverFails: z.boolean().describe('It has passed at least 30 times and never failed: consider removing it.'),
  })
  .meta({ id: 'CheckStats' })
export type CheckStats = z.infer<typeof CheckStats>

export const RuleStats = z
  .object({
    node: z.string(),
    tool: z.string(),
    rule: z.string().describe("The rule's `name`, or else its `expected`."),
    stopped: count.describe('The calls that it stopped.'),
    corrected: count.describe(
      'Those after which the node, in a later turn, made a call to the tool that met its rules.',
    ),
  })
  .meta({ id: 'RuleStats' })
export type RuleStats = z.infer<typeof RuleStats>

const outcomes = z.object({
  runs: count.describe('Unfinished ones included. Eval trials are left out.'),
  succeeded: count,
  failed: count,
  cancelled: count,
  unfinished: count,
  successRate: figure.describe('succeeded / (succeeded + failed)'),
  costUsd: figure.describe('All spend of the runs that have ended. Null when a model without a price was used.'),
  costPerSuccessUsd: figure.describe('(costUsd + learningCostUsd) / succeeded'),
  learningCostUsd: figure.describe('What it cost to propose lessons from these runs.'),
})

export const GraphStats = outcomes
  .extend({
    graph: z.string(),
    version: z.string().nullable(),
    since: timestamp.nullable(),
    until: timestamp.nullable(),
    decisionsPerSuccess: figure.describe("People's votes and answers."),
    waitingMsPerSuccess: figure.describe('How long approvals stood open.'),
    durationMs: percentiles.describe('From submission to success.'),
    repeatFailureRate: figure.describe('Of the mistakes made in these runs, the share that an earlier one made too.'),
    versions: z.array(outcomes.extend({ version: z.string() })).describe('The most recently run first.'),
    nodes: z.record(z.string(), NodeStats).describe('By path, with map items together, as in `bugs[].fix`.'),
    checks: z.array(CheckStats),
    rules: z.array(RuleStats).describe('The rules that have stopped a call, the busiest first.'),
    failures: z
      .array(z.object({ layer: z.enum(LAYERS), code: z.string(), node: z.string().nullable(), runs: count }))
      .describe('Why runs failed, the commonest first.'),
  })
  .meta({ id: 'GraphStats' })
export type GraphStats = z.infer<typeof GraphStats>
