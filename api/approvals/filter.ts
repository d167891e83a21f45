// The filters of the inbox, and who may use which.

import { z } from 'zod'
import { APPROVAL_KINDS, APPROVAL_STATUSES } from '../../core/contract/approval.js'
import { label, moment } from '../../core/contract/values.js'
import { deciderOf } from '../../core/gate/viewer.js'
import type { Principal } from '../../core/people/principal.js'
import type { ApprovalFilter } from '../../store/approval-list.js'
import { requireVisible } from '../access/confine.js'
import { hasOneOf, requireRole } from '../access/roles.js'
import type { ApiContext } from '../context.js'

export const READERS = ['read', 'approve']

const date = moment.transform((text) => new Date(text))

export const FilterQuery = z.strictObject({
  mine: z.stringbool().optional().describe("Only those that wait for the caller's vote."),
  decided: z
    .stringbool()
    .optional()
    .describe('Only those that the caller has voted on. Dates and the order then go by that vote.'),
  status: z.enum(APPROVAL_STATUSES).optional(),
  runId: label.optional(),
  kind: z.enum(APPROVAL_KINDS).optional(),
  graph: label.optional(),
  tenant: label.optional(),
  search: z
    .string()
    .max(200)
    .optional()
    .describe('Words that all occur in the title, tool, node, arguments or what is shown, in any case.'),
  since: date.optional().describe('Only those asked at or after this time.'),
  until: date.optional().describe('Only those asked before this time.'),
})

/** Anyone may ask for what is theirs. Without a role to read, that stays within their own runs. */
export async function permittedFilter(
  { database, config }: ApiContext,
  caller: Principal,
  { mine, decided, ...filter }: z.infer<typeof FilterQuery>,
): Promise<ApprovalFilter> {
  const { runId } = filter
  if (runId !== undefined) await requireVisible(database, caller, 'run', runId)
  if (runId !== undefined || !(mine || decided)) await requireRole(database, caller, READERS, runId)
  const decider = deciderOf(caller, config)
  return {
    ...filter,
    owners: hasOneOf(caller, READERS) ? undefined : decider.owners,
    awaiting: mine ? decider : undefined,
    votedBy: decided ? decider.id : undefined,
  }
}
