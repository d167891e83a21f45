import { condition, workflowInfo } from '@temporalio/workflow'
import type { Ended, Waiting } from '../activities/types.js'
import { activityOptions, FIRST_HEARTBEAT_TIMEOUT_MS } from './activity-options.js'
import { finalFailureOf, Launcher } from './launcher.js'
import type { Mailbox } from './mailbox.js'

/** Sees to the effects of a run that has ended, until that is done, the run is retried or reset, or the history is long. */
export async function seeToAftermath(runId: string, ended: Ended, mailbox: Mailbox): Promise<void> {
  const { execution, heartbeatTimeoutMs = FIRST_HEARTBEAT_TIMEOUT_MS } = ended
  const options = activityOptions('resolve and undo effects', heartbeatTimeoutMs)
  while (!workflowInfo().continueAsNewSuggested) {
    const [{ tick }, signals] = [mailbox, [...mailbox.unapplied]]
    const reply = await new Launcher()
      .launch<Waiting | undefined>('queue', 'afterEnding', [runId, execution, signals], options)
      .catch((error: unknown) => (finalFailureOf(error) ? undefined : Promise.reject(error)))
    if (reply === undefined) return
    mailbox.unapplied.splice(0, signals.length)
    const isWoken = (): boolean => mailbox.tick !== tick || mailbox.unapplied.length > 0
    if (reply.ms !== 0) await (reply.ms === undefined ? condition(isWoken) : condition(isWoken, reply.ms))
  }
}
