// What is left to do for a run that has ended: its effects that were cut off are resolved, and those due are undone.

import { keysToUndo } from '../core/effects/undo-scope.js'
import { START } from '../core/engine/log.js'
import { invitationTopic } from '../core/loop/lines.js'
import { closeApprovals } from '../store/approvals.js'
import { listTickets } from '../store/queued-calls.js'
import { readState } from '../store/run-state.js'
import { withRun } from '../store/run-transaction.js'
import { aftermathOf, findNextDue, markDue } from '../store/undo.js'
import { queueing } from './lines/queueing.js'
import { record } from './record-progress.js'
import type { Services } from './services.js'
import { resolveEffects } from './tool/resolve-effects.js'
import type { Envelope, RawSignal, Waiting } from './types.js'

const ROOT_SITE = { path: '', key: '', visit: 1, round: 0, attempt: 1 }
const TICKET = 'aftermath'

/** The graphs that were at work had no chance to undo their effects, so that is done for them. */
async function markForEnding({ database, pinned }: Services, runId: string): Promise<void> {
  const cause = await withRun(database, runId, async ({ run }) => run.aftermath)
  if (cause !== 'failure' && cause !== 'cancel') return
  const { program } = await pinned.of(runId)
  const keys = keysToUndo(program, await readState(database, program, runId), cause)
  await withRun(database, runId, async (transaction) => {
    if (transaction.run.aftermath !== cause) return
    for (const key of keys) markDue(transaction, key)
    transaction.run.aftermath = (await aftermathOf(transaction)) ?? 'resolve'
    if (transaction.run.aftermath === 'undo') transaction.emit('run.undoing', null)
  })
}

/** Undefined once nothing is left. */
export async function afterEnding(
  services: Services,
  runId: string,
  execution: string,
  signals: RawSignal[],
): Promise<Waiting | undefined> {
  // The workflow asks again on any signal, and so cannot say whether it was invited.
  const invited = (await listTickets(services.database, runId)).includes(TICKET) || undefined
  const tail = { after: START, records: [] }
  const envelope: Envelope = { runId, execution, pass: 'ended', tail, ticket: TICKET, invited }
  await markForEnding(services, runId)
  await record(services, envelope, signals)
  const reply = await queueing(resolveEffects)(services, envelope, { site: ROOT_SITE })
  if (reply.status === 'queued') return { status: 'waiting', topic: invitationTopic(TICKET) }
  if (reply.status === 'waiting') return reply
  return withRun(services.database, runId, async (transaction) => {
    const { run } = transaction
    // A request to undo may have come in the meantime.
    if (!transaction.ended || (await findNextDue(transaction, ''))) return { status: 'waiting', topic: '', ms: 0 }
    if (run.aftermath === 'undo') transaction.emit('run.undone', null)
    // A fork may have answered what was still being asked here.
    await closeApprovals(transaction, 'superseded')
    run.aftermath = null
    return undefined
  })
}
