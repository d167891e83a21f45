// A workflow whose history the workers cannot replay fails in Temporal. A new one goes on from the run's log.

import { defaultPayloadConverter } from '@temporalio/common'
import { failure } from '../../core/errors/failure.js'
import { TEMPORAL } from '../../core/people/owner.js'
import { isJsonObject, type Json } from '../../core/values/json.js'
import { ReferenceCodec } from '../../store/codec.js'
import { enqueue } from '../../store/outbox.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { endRun, restartRun } from '../../store/runs.js'
import { countReplacements, recordReplacement } from '../../store/sweep.js'
import { DECISION_SIGNAL } from '../../workflows/messages.js'
import type { ApiContext } from '../context.js'

/** A deploy takes one replacement. So many in so short a time mean that each new workflow fails as well. */
const MAX_REPLACEMENTS = 5
const REPLACEMENTS_WITHIN_MS = 600_000
const HISTORY_DEADLINE_MS = 60_000

/** What only the history of a failed workflow knows. */
type FailedHistory = {
  execution: string
  reason: string
  wasReset: boolean
  cancelRequested: boolean
  /** The raw `decision` signals. The next workflow tells those that were applied by their content. */
  decisions: Json[]
}

export async function readFailedHistory(
  { temporal, database }: ApiContext,
  id: string,
  execution: string,
): Promise<FailedHistory> {
  const history = await temporal.withDeadline(Date.now() + HISTORY_DEADLINE_MS, () =>
    temporal.workflow.getHandle(id, execution).fetchHistory(),
  )
  const events = history.events ?? []
  const payloads = events.flatMap(({ workflowExecutionSignaledEventAttributes: signal }) =>
    signal?.signalName === DECISION_SIGNAL ? (signal.input?.payloads?.slice(0, 1) ?? []) : [],
  )
  const decisions = (await new ReferenceCodec(database).decode(payloads)).flatMap((payload): Json[] => {
    try {
      return [defaultPayloadConverter.fromPayload(payload)]
    } catch {
      // Anyone who can reach Temporal can send a signal, and one that cannot be read decides nothing.
      return []
    }
  })
  return {
    execution,
    reason: events.at(-1)?.workflowExecutionFailedEventAttributes?.failure?.message ?? '',
    wasReset: events[0]?.workflowExecutionStartedEventAttributes?.originalExecutionRunId !== execution,
    cancelRequested: events.some((event) => event.workflowExecutionCancelRequestedEventAttributes),
    decisions: decisions.filter((decision) => isJsonObject(decision) && decision.recorded !== true),
  }
}

export async function replaceWorkflow(transaction: RunTransaction, failed: FailedHistory): Promise<void> {
  const { sql, run } = transaction
  const { execution, reason, cancelRequested, decisions } = failed
  if (cancelRequested) return endRun(transaction, { status: 'cancelled' }, TEMPORAL)
  if ((await countReplacements(transaction, REPLACEMENTS_WITHIN_MS)) >= MAX_REPLACEMENTS) {
    // The run ends with this execution, which is then not taken for a reset of the failed run.
    run.execution = execution
    const message = `Its workflow was replaced ${MAX_REPLACEMENTS} times, and failed again: ${reason} Check that all workers are of one release. A retry goes on from where it was.`
    return endRun(transaction, { status: 'failed', error: failure('terminated', null, message) }, TEMPORAL)
  }
  recordReplacement(transaction, reason)
  await restartRun(transaction)
  for (const payload of decisions) enqueue(sql, run.id, { kind: 'forward', payload })
}
