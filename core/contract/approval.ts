import { z } from 'zod'
import { RISKS } from '../gate/risk.js'
import { Origins } from './origin.js'
import { anyJson, jsonObject, timestamp } from './values.js'

export const APPROVAL_KINDS = ['tool', 'review', 'question', 'escalation', 'outcome', 'repeat'] as const
const DECISIONS = ['approve', 'edit', 'respond', 'reject'] as const
/** What a rejection leads to. */
const REJECTION_RESULTS = ['agent_is_told', 'sends_back', 'takes_route', 'fails', 'changes_nothing'] as const
export const APPROVAL_STATUSES = [
  'pending',
  'approved',
  'answered',
  'rejected',
  'expired',
  'superseded',
  'cancelled',
] as const

export const APPROVAL_ORDERS = ['oldest', 'newest'] as const
/** Why an approval is not someone's to decide. */
const OBSTACLES = ['closed', 'expired', 'role', 'not_an_approver', 'own_run', 'not_asked', 'voted'] as const

export const Decision = z
  .strictObject({
    decision: z.enum(DECISIONS),
    args: jsonObject
      .optional()
      .describe(
        'With `edit`: the arguments to run with instead. Otherwise the ones that you saw, which `approve` and `respond` need once someone else has edited them.',
      ),
    seen: jsonObject
      .optional()
      .describe('With `edit`: the arguments that you saw, needed once someone else has edited them.'),
    value: anyJson
      .optional()
      .describe("With `respond`: the answer or result. Leave it out to take the approval's `earlier` result."),
    comment: z.string().max(100_000).optional(),
  })
  .meta({ id: 'Decision' })
export type Decision = z.infer<typeof Decision>

export const DecisionSignal = Decision.extend({
  approvalId: z.string().regex(/^[\w-]{1,100}$/),
  by: z.string().min(1).max(200),
})

export const Vote = Decision.extend({
  by: z.string().describe("The person's id, else the key's name, or `temporal` for a raw signal."),
  key: z.string().optional().describe('For a person: the key that acted for them, or `oidc`, `slack` or `email`.'),
  byName: z.string().optional().describe("The person's name, where it is known."),
  byTenant: z.string().optional().describe("The person's tenant, if they have one."),
  remark: z.string().optional().describe("A raw signal's `by`."),
  at: timestamp,
  via: z.enum(['api', 'temporal', 'slack', 'email', 'mcp', 'chat']),
  cleared: z.boolean().optional().describe('It was not cast on the present arguments, and does not count.'),
}).meta({ id: 'Vote' })
export type Vote = z.infer<typeof Vote>

export const Escalation = z
  .object({
    after: z.string().describe('A duration, from `createdAt`.'),
    approvers: z.array(z.array(z.string())).describe("What the approval's `approvers` then become."),
  })
  .meta({ id: 'Escalation' })
export type Escalation = z.infer<typeof Escalation>

/** As it is stored. The API answers with an `ApprovalView`. */
export const Approval = z.object({
  id: z.string(),
  runId: z.string(),
  node: z.string(),
  kind: z.enum(APPROVAL_KINDS),
  status: z.enum(APPROVAL_STATUSES),
  title: z.string(),
  reason: z.string().describe('Why a person is asked.'),
  tool: z.string().nullable(),
  risk: z.enum(RISKS).nullable(),
  args: jsonObject.nullable().describe('Exactly what runs when this is approved.'),
  origins: Origins.nullable().describe('Where each number and id in `args` came from, if that was worked out.'),
  show: anyJson,
  schema: jsonObject.nullable().describe('What `value` has to look like.'),
  argsSchema: jsonObject.nullable().describe('What edited `args` have to look like.'),
  accepts: z.array(z.enum(DECISIONS)).describe('The decisions that it takes.'),
  ifRejected: z.enum(REJECTION_RESULTS).nullable().describe('What a rejection leads to, if that is known.'),
  earlier: z
    .object({ runId: z.string(), node: z.string(), at: timestamp, result: anyJson })
    .nullable()
    .describe('The same call, made before. `respond` without a value takes its result.'),
  lastError: z.string().nullable().describe('How the last try of this call failed. It may have taken effect.'),
  rules: z
    .array(z.object({ name: z.string(), expected: z.string() }))
    .describe('The rules that the call has passed, with these arguments.'),
  approvals: z.number().int().describe('How many voters have to agree.'),
  approvers: z.array(z.array(z.string())).describe('A voter needs a name or role from each of these lists.'),
  remind: z.string().nullable().describe('How often they are reminded.'),
  escalations: z.array(Escalation).describe('Those that are still to come.'),
  decisions: z.array(Vote),
  createdAt: timestamp,
  expiresAt: timestamp.nullable(),
  closedAt: timestamp.nullable(),
})
export type Approval = z.infer<typeof Approval>
export type ApprovalKind = Approval['kind']
export type ApprovalStatus = Approval['status']
export type RejectionResult = (typeof REJECTION_RESULTS)[number]
export type ApprovalOrder = (typeof APPROVAL_ORDERS)[number]
export type Obstacle = (typeof OBSTACLES)[number]

export const Progress = z.object({
  agreeing: z.number().int().describe('How many of the votes that stand agree, out of `approvals`.'),
  voted: z.array(Vote.pick({ by: true, key: true, byName: true, byTenant: true })).describe('Those whose votes stand.'),
  awaited: z
    .array(z.array(z.string()))
    .nullable()
    .describe('`approvers`, less those who have voted or whose own run it is. Null once it is closed.'),
})
export type Progress = z.infer<typeof Progress>

export const Viewer = z.object({
  mine: z.boolean().describe("It waits for the caller's vote."),
  may: z.array(z.enum(DECISIONS)).describe('The decisions that are open to the caller, also if it is not theirs.'),
  obstacle: z.enum(OBSTACLES).nullable().describe('Why it is not theirs.'),
  why: z.string().nullable().describe('The same, as a sentence.'),
})
export type Viewer = z.infer<typeof Viewer>

export const ApprovalView = Approval.extend({
  graph: z.string().describe("The run's graph."),
  owner: z.string().describe("The run's owner."),
  tenant: z.string().nullable(),
  submittedBy: z.string().describe("Who started the run: the person's id, else the key's name."),
  progress: Progress,
  viewer: Viewer,
}).meta({ id: 'Approval' })
export type ApprovalView = z.infer<typeof ApprovalView>
