import { z } from 'zod'
import { LAYERS } from '../errors/failure.js'
import { count, label, timestamp } from './values.js'

export const LESSON_STATUSES = ['proposed', 'accepted', 'retired'] as const
export const MISTAKE_KINDS = ['check', 'rejection', 'edit', 'failure', 'rule'] as const
export const MAX_RULE_LENGTH = 400

const rule = z.string().trim().min(1).max(MAX_RULE_LENGTH)
const expression = z.string().min(1).max(2000)

const LessonCheck = z
  .strictObject({ assert: expression.describe('Sees `output` and `input`.'), expected: rule.optional() })
  .meta({ id: 'LessonCheck' })

const LessonDeny = z
  .strictObject({
    tool: label.describe('A tool name or glob.'),
    if: expression.optional().describe('Sees `args`, `tool` and `caller`.'),
  })
  .meta({ id: 'LessonDeny' })

const LessonRule = z
  .strictObject({
    tool: label.describe('A tool name or glob.'),
    require: expression.describe('Has to hold before the call. Sees `args`, `tool`, `calls` and `caller`.'),
    expected: rule.optional().describe("By default the lesson's `rule`."),
    name: label.optional(),
    if: expression.optional(),
  })
  .meta({ id: 'LessonRule' })

export const LessonEdit = z
  .strictObject({
    rule: rule.optional(),
    check: LessonCheck.nullable().optional(),
    deny: LessonDeny.nullable().optional(),
    rules: z.array(LessonRule).max(10).optional(),
  })
  .meta({ id: 'LessonEdit' })
export type LessonEdit = z.infer<typeof LessonEdit>

export const LessonRequest = LessonEdit.extend({
  graph: label,
  node: label,
  rule,
  layer: z.enum(LAYERS).optional(),
}).meta({ id: 'LessonRequest' })
export type LessonRequest = z.infer<typeof LessonRequest>

const recurrence = z.object({
  runs: count,
  failures: count.describe("Runs that made the lesson's mistake."),
  rate: z.number().nullable(),
})

export const Lesson = z
  .object({
    id: z.string(),
    graph: z.string(),
    tenant: z.string().nullable().describe('Whose runs it was learnt from and is given to. Null for all runs.'),
    node: z.string().describe('The node that is taught.'),
    layer: z.enum(LAYERS),
    rule: z.string(),
    check: LessonCheck.nullable(),
    deny: LessonDeny.nullable(),
    rules: z.array(LessonRule),
    status: z.enum(LESSON_STATUSES),
    revision: z.string().describe('Changes with its words and its status. Its `ETag` is this in quotes.'),
    sourceRunId: z.string().nullable().describe('Null for a lesson that a person wrote.'),
    evidence: z
      .object({ kind: z.enum(MISTAKE_KINDS), node: z.string(), summary: z.string() })
      .nullable()
      .describe('What went wrong. `summary` may quote text from outside.'),
    occurrences: count.describe('In how many runs its mistake was seen.'),
    costUsd: z.number().nullable().describe('What it cost to propose.'),
    uses: count.describe('How many runs have pinned it.'),
    before: recurrence.describe('Ended runs without this lesson.'),
    after: recurrence.describe('Ended runs with it.'),
    verdict: z.enum(['helps', 'does_not_help', 'too_early']),
    inactive: z.string().nullable().describe('Why new runs do not get it, although it is accepted.'),
    decidedBy: z.string().nullable(),
    createdAt: timestamp,
    decidedAt: timestamp.nullable(),
  })
  .meta({ id: 'Lesson' })
export type Lesson = z.infer<typeof Lesson>
export type LessonStatus = Lesson['status']
