// Has Temporal forget every run that was deleted.
import { isGrpcServiceError } from '@temporalio/client'
import { deleteLateContent, ERASURE_TASK, type Erasure } from '../../store/deletion.js'
import type { ApiContext } from '../context.js'
import type { Outcome, Tasks, Try } from '../work/task.js'

const CONCURRENCY = 4
const WAIT_STEP_MS = 2000
const LONGEST_WAIT_MS = 60_000
const AFTER_FAILURE_MS = 10_000
const DEADLINE_MS = 10_000
const GRPC_NOT_FOUND = 5

/** Asks for the deletion of every execution: first, continued, retried or reset. Says whether there was any. */
async function deleteExecutions({ temporal, settings }: ApiContext, workflowId: string): Promise<boolean> {
  const { namespace } = settings.temporal
  const query = `WorkflowId = ${JSON.stringify(workflowId)}`
  const { executions } = await temporal.workflowService.listWorkflowExecutions({ namespace, query, pageSize: 100 })
  // The list may lag behind. No run id means the latest execution, listed or not.
  const runIds = [undefined, ...executions.map(({ execution }) => execution?.runId)]
  let found = executions.length > 0
  for (const runId of runIds) {
    try {
      await temporal.workflowService.deleteWorkflowExecution({ namespace, workflowExecution: { workflowId, runId } })
      found = true
    } catch (error) {
      if (!isGrpcServiceError(error) || error.code !== GRPC_NOT_FOUND) throw error
    }
  }
  return found
}

/** Temporal deletes in its own time, so an erasure stands until a later look finds nothing. */
async function erase(context: ApiContext, erasure: Erasure, { tries }: Try): Promise<Outcome | undefined> {
  const { temporal, database } = context
  const found = await temporal.withDeadline(Date.now() + DEADLINE_MS, () => deleteExecutions(context, erasure.runId))
  if (found || tries === 1) return { againInMs: Math.min(tries * WAIT_STEP_MS, LONGEST_WAIT_MS) }
  await deleteLateContent(database, erasure)
  return undefined
}

export function erasureTasks(context: ApiContext): Tasks {
  return {
    [ERASURE_TASK]: {
      concurrency: CONCURRENCY,
      afterFailureMs: AFTER_FAILURE_MS,
      run: (erasure: Erasure, thisTry) => erase(context, erasure, thisTry),
    },
  }
}
