import { z } from 'zod'
import { count, jsonObject, label, timestamp } from './values.js'

/** `unasked` is a call that needed no approval, and `undecided` one whose approval is open or was closed unanswered. */
export const CALL_OUTCOMES = ['approved', 'edited', 'answered', 'rejected', 'undecided', 'unasked'] as const
export type CallOutcome = (typeof CALL_OUTCOMES)[number]

const expression = z.string().min(1).max(10_000)

export const BacktestRequest = z
  .strictObject({
    rule: z.strictObject({
      tool: label.describe('A name or a glob.'),
      require: expression,
      if: expression.optional(),
      expected: z.string().max(10_000).optional(),
      name: z.string().max(10_000).optional(),
    }),
    graph: label.optional().describe("Only this graph's runs."),
    limit: z.number().int().min(1).max(500).default(100).describe('The most runs to look at, the newest first.'),
    after: z
      .string()
      .regex(/^\d{1,15}$/)
      .optional()
      .describe("The previous answer's `next`."),
  })
  .meta({ id: 'BacktestRequest' })
export type BacktestRequest = z.input<typeof BacktestRequest>

export const StoppedCall = z.object({
  runId: z.string(),
  graph: z.string(),
  node: z.string(),
  at: timestamp,
  tool: z.string(),
  args: jsonObject.nullable().describe('Null if they are too long to list.'),
  outcome: z.enum(CALL_OUTCOMES).describe('What became of the call.'),
  approvalId: z.string().nullable(),
  reason: z.string().nullable().describe('Given where there is more to say than that the rule is false.'),
})
export type StoppedCall = z.infer<typeof StoppedCall>

export const Backtest = z
  .object({
    runs: count.describe('How many it looked at.'),
    since: timestamp.nullable().describe('When the oldest of them was submitted.'),
    outcomes: z
      .record(z.enum(CALL_OUTCOMES), z.object({ calls: count, stopped: count }))
      .describe('The calls that the rule is about, by what became of them.'),
    stopped: z.array(StoppedCall),
    incomplete: z.array(z.string()).describe('The runs of which not every call could be judged.'),
    next: z.string().nullable().describe('Send it as `after` to look further back. Null if no older run is left.'),
  })
  .meta({ id: 'Backtest' })
export type Backtest = z.infer<typeof Backtest>
