import { z } from 'zod'
import { APPROVAL_KINDS, Decision } from './approval.js'
import { RUN_STATUSES, RunBudget, Usage } from './run.js'
import { anyJson, count, duration, figure, label, timestamp } from './values.js'

export const MAX_TRIALS = 10_000

const expression = z.string().min(1).max(10_000)
const interval = z.object({ low: z.number(), high: z.number() }).describe('95% confidence.')

export const ScriptedAnswer = Decision.extend({
  node: label.optional().describe('A node path or glob.'),
  tool: label.optional().describe('A tool name or glob.'),
  kind: z.enum(APPROVAL_KINDS).optional(),
  if: expression
    .optional()
    .describe('Sees `input`, `args`, `show` and `asked` (1 the first time that this node asks).'),
}).meta({ id: 'ScriptedAnswer' })
export type ScriptedAnswer = z.infer<typeof ScriptedAnswer>

/** A case's own entries come before the eval's. */
const script = {
  gates: z.array(ScriptedAnswer).max(100).optional().describe('The first that matches answers a gate.'),
  stubs: z.record(label, anyJson).optional().describe('By tool name or glob: the result to give instead of running.'),
  signals: z.record(label, anyJson).optional().describe('By name: the data for `wait` nodes.'),
}

export const EvalCase = z
  .strictObject({
    name: label.optional(),
    input: anyJson.optional(),
    fromRun: label.optional().describe('Takes the fields that are left out here from this past run.'),
    rewordings: z.array(anyJson).max(100).optional().describe('Inputs that mean the same. Trials take them in turn.'),
    assert: z
      .union([expression, z.array(expression).max(100)])
      .optional()
      .describe('Sees `input`, `output`, `effects` and `expected`. Without it, a trial passes if its run succeeds.'),
    expected: anyJson.optional(),
    ...script,
  })
  .meta({ id: 'EvalCase' })
export type EvalCase = z.infer<typeof EvalCase>

export const EvalRequest = z
  .strictObject({
    graph: label,
    version: label.optional().describe('By default the live one.'),
    against: label
      .optional()
      .describe('Another version, not a revision. A second eval runs the same cases on it, with a budget of its own.'),
    name: label.optional(),
    trials: z.number().int().min(1).max(100).optional().describe('How often each case runs. Default 1.'),
    cases: z.array(EvalCase).min(1).max(MAX_TRIALS),
    concurrency: z.number().int().min(1).max(100).optional().describe('Trials at once. Default 4.'),
    budget: RunBudget.omit({ time: true }).optional().describe('For all trials together.'),
    timeout: duration.optional().describe('For one trial. Default `15m`.'),
    ...script,
    live: z.array(label).max(100).optional().describe('Tools that really run although they are not `read`.'),
    checks: z.boolean().optional().describe("With `false`, the nodes' `checks` are left out."),
    rules: z
      .boolean()
      .optional()
      .describe("With `false`, rules are left out, except the operator's on tools that really run."),
    lessons: z
      .strictObject({ with: z.array(label).max(100).optional(), without: z.array(label).max(100).optional() })
      .optional()
      .describe('Lesson ids to add to the accepted ones, or to take away. `without: ["*"]` takes all away.'),
  })
  .meta({ id: 'EvalRequest' })
export type EvalRequest = z.infer<typeof EvalRequest>

export const RerunRequest = EvalRequest.pick({ version: true, against: true, name: true, trials: true }).meta({
  id: 'RerunRequest',
})
export type RerunRequest = z.infer<typeof RerunRequest>

export const EvalSummary = z
  .object({
    id: z.string(),
    name: z.string().nullable(),
    graph: z.object({ name: z.string(), version: z.string() }),
    status: z.enum(RUN_STATUSES).describe('`succeeded` says that every trial has been run, not that they passed.'),
    error: z.object({ code: z.string(), message: z.string() }).nullable(),
    trials: count.describe('For each case.'),
    progress: z.object({ total: count, finished: count, passed: count }),
    usage: Usage,
    baseline: z.string().nullable().describe('The eval that `against` started.'),
    submittedBy: z.string(),
    createdAt: timestamp,
    endedAt: timestamp.nullable(),
  })
  .meta({ id: 'EvalSummary' })
export type EvalSummary = z.infer<typeof EvalSummary>

export const Eval = EvalSummary.extend({
  passK: z
    .array(z.number())
    .describe('pass^1, pass^2, …: the chance that k trials of a case all pass, over the cases that have finished.'),
  passKIntervals: z.array(interval),
  consistency: figure.describe('The chance that two trials of a case end alike, both passing or both failing.'),
  costPerSuccessUsd: figure,
  cases: z.array(z.object({ name: z.string(), finished: count, passed: count })),
  checks: z.boolean(),
  rules: z.boolean(),
  rulesKept: z.array(z.string()).describe("With `rules: false`: the operator's rules that held all the same."),
  lessons: z.array(z.string()).describe('The ids of the lessons in force.'),
  stubbed: z.array(z.string()).describe('The tools that were not really called.'),
}).meta({ id: 'Eval' })
export type Eval = z.infer<typeof Eval>

export const Trial = z
  .object({
    case: count.describe("The case's index."),
    name: z.string().describe("The case's name."),
    trial: count.describe('From 1.'),
    wording: count.describe('0 for `input`, then each of `rewordings`.'),
    status: z.enum(['pending', 'running', 'passed', 'failed', 'cancelled']),
    reason: z.string().nullable().describe('Why it did not pass.'),
    runId: z.string().nullable(),
    costUsd: figure,
  })
  .meta({ id: 'Trial' })
export type Trial = z.infer<typeof Trial>

export const EvalComparison = z
  .object({
    eval: z.string(),
    baseline: z.string(),
    cases: count.describe('Those that both have finished, paired by input and assertions.'),
    passK: z.array(z.object({ eval: z.number(), baseline: z.number(), difference: z.number(), interval })),
    verdict: z.enum(['better', 'worse', 'inconclusive']).describe("Whether pass^1's interval leaves out zero."),
    casesNeeded: count
      .nullable()
      .describe(
        'If it is `inconclusive`: how many cases that differ as these do would settle it. Null if no eval could have enough.',
      ),
    costPerSuccessUsd: z.object({ eval: figure, baseline: figure }),
    changed: z
      .array(z.object({ name: z.string(), eval: z.number(), baseline: z.number() }))
      .describe('The cases whose pass rate differs, the worst change first.'),
  })
  .meta({ id: 'EvalComparison' })
export type EvalComparison = z.infer<typeof EvalComparison>
