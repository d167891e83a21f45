// Reminds of an open approval, and widens its approvers, when their times have come.

import { advance, remindersAfter } from '../../core/gate/follow-up.js'
import { hasExpired } from '../../core/gate/vote.js'
import { digest } from '../../core/values/digest.js'
import { FOLLOW_UP_TASK, findApproval, queueFollowUp, saveApproval } from '../../store/approvals.js'
import { type RunTransaction, withRun } from '../../store/run-transaction.js'
import type { ApiContext } from '../context.js'
import type { Tasks } from '../work/task.js'

/** It goes by the time alone, so a repeat does nothing, and an outage leads to one reminder and not to all that it missed. */
async function followUp(transaction: RunTransaction, approvalId: string): Promise<void> {
  const found = await findApproval(transaction.sql, approvalId)
  if (found?.approval.status !== 'pending' || hasExpired(found.approval, transaction.now)) return
  const openedAt = new Date(found.approval.createdAt)
  const openForMs = transaction.now.getTime() - openedAt.getTime()
  const approval = { ...found.approval, ...advance(found.approval, openForMs) }
  const { node, kind, title, approvers } = approval
  const data = { approvalId, kind, title, approvers }

  if (approval.escalations.length < found.approval.escalations.length) {
    saveApproval(transaction, { ...found, approval })
    transaction.emit('approval.escalated', node, data)
  }
  const reminder = remindersAfter(approval, openForMs)
  const id = digest('reminded', approvalId, reminder)
  if (reminder > 0 && !(await transaction.seen([id])).has(id)) transaction.emit('approval.reminded', node, data, { id })
  queueFollowUp(transaction, approvalId, approval, openedAt)
}

export function followUpTasks({ database }: ApiContext): Tasks {
  return {
    async [FOLLOW_UP_TASK]({ approvalId }: { approvalId: string }) {
      const runId = (await findApproval(database, approvalId))?.approval.runId
      if (runId !== undefined) await withRun(database, runId, (transaction) => followUp(transaction, approvalId))
    },
  }
}
