// What the sweep does about a run whose workflow is not as Postgres has it.

import { WorkflowNotFoundError } from '@temporalio/client'
import { failure } from '../../core/errors/failure.js'
import { TEMPORAL } from '../../core/people/owner.js'
import { type RunTransaction, withRun } from '../../store/run-transaction.js'
import { endRun, reopenRun, restartRun, startAftermath } from '../../store/runs.js'
import type { SweptRun } from '../../store/sweep.js'
import { isUndoing } from '../../store/undo.js'
import { WAKE_SIGNAL } from '../../workflows/messages.js'
import type { ApiContext } from '../context.js'
import { readFailedHistory, replaceWorkflow } from './replace.js'
import { describeWorkflow, inTime } from './workflows.js'

function repair(transaction: RunTransaction, status: string): Promise<void> {
  if (status === 'CANCELLED') return endRun(transaction, { status: 'cancelled' }, TEMPORAL)
  // Temporal has lost the workflow. Postgres has all that it takes to go on.
  if (status === 'MISSING') return restartRun(transaction)
  const message = `Its workflow was ended in Temporal, where it is ${status.toLowerCase()}. A retry goes on from where it was.`
  return endRun(transaction, { status: 'failed', error: failure('terminated', null, message) }, TEMPORAL)
}

/** For a run that should have an open workflow. Does nothing if it has one, or has moved on since it was read. */
export async function repairIfClosed(context: ApiContext, expected: SweptRun): Promise<void> {
  const { status, execution: latest } = await describeWorkflow(context, expected.id)
  if (status === 'RUNNING' || status === 'CONTINUED_AS_NEW') return
  // A workflow that fails its run says so in Postgres first. This one did not, so the workers could not replay it.
  const failed = status === 'FAILED' ? await readFailedHistory(context, expected.id, latest) : undefined
  await withRun(context.database, expected.id, async (transaction) => {
    const { attempt, execution } = transaction.run
    if (attempt !== expected.attempt || execution !== expected.execution) return
    if (!transaction.ended)
      await (failed === undefined ? repair(transaction, status) : replaceWorkflow(transaction, failed))
    if (transaction.run.aftermath !== null) await startAftermath(transaction)
  })
}

/** A reset tries a failed run again. If the workers cannot replay the history, its workflow fails before it can say so. */
export async function followFailedReset(context: ApiContext, known: SweptRun): Promise<void> {
  const { status, execution } = await describeWorkflow(context, known.id)
  if (status !== 'FAILED' || execution === known.execution) return
  const failed = await readFailedHistory(context, known.id, execution)
  if (!failed.wasReset) return
  await withRun(context.database, known.id, async (transaction) => {
    if (transaction.run.state !== 'failed' || transaction.run.attempt !== known.attempt || isUndoing(transaction.run))
      return
    reopenRun(transaction, TEMPORAL, 'reset')
    await replaceWorkflow(transaction, failed)
  })
}

/** A workflow that was reset while it waited would not find out until its next call. Any signal makes it look. */
export async function wakeWorkflow(context: ApiContext, id: string): Promise<void> {
  try {
    await inTime(context, () => context.temporal.workflow.getHandle(id).signal(WAKE_SIGNAL, { topic: 'sweep' }))
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw error
  }
}
