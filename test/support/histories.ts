import { randomUUID } from 'node:crypto'

/** The ids of the events that the Temporal UI offers to reset to. */
export async function resetPoints(temporal, workflowId, runId) {
  const { events } = await temporal.workflow.getHandle(workflowId, runId).fetchHistory()
  return events.filter((event) => event.workflowTaskCompletedEventAttributes).map((event) => event.eventId)
}

/** Resets a workflow as the Temporal UI does, and gives Temporal's new run id. */
export async function reset(temporal, workflowId, workflowTaskFinishEventId, more = {}) {
  const { runId } = await temporal.workflow.getHandle(workflowId).describe()
  const request = {
    namespace: 'default',
    workflowExecution: { workflowId, runId },
    workflowTaskFinishEventId,
    requestId: randomUUID(),
    reason: 'test',
  }
  return (await temporal.workflowService.resetWorkflowExecution({ ...request, ...more })).runId
}
