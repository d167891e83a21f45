// Winds a step up: finds out what became of the effects that were cut off in it, and undoes those that are due.

import { readUses } from '../../store/effects.js'
import { findOpenCallsWithin } from '../../store/journal.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { markDue } from '../../store/undo.js'
import { firstToWaitFor } from '../approvals.js'
import { enterWhenFree, NOT_YET } from '../enter.js'
import type { Services } from '../services.js'
import type { Envelope, ResolveReply, ResolveRequest, Unresolved, Waiting } from '../types.js'
import { type CutOff, type Inquiry, reconcile, resolveCutOff, wasDeclined } from './cut-off.js'
import { isPending, type PendingEntry, stopPending } from './pending.js'
import { undoNext } from './undo.js'

type Progress = { reply?: Unresolved | Waiting } | { reconcile: CutOff } | { stop: PendingEntry }

/** Asks about all of them at once. It fails only at the end, if a person has declined to say what became of one. */
async function resolveAll(
  services: Services,
  envelope: Envelope,
  request: ResolveRequest,
): Promise<Unresolved | Waiting | undefined> {
  const { run } = await services.pinned.of(envelope.runId)
  const inquiry: Inquiry = { run, request, keys: { call: '' }, windingUp: true }
  const beyondReconciling = new Set<string>()

  const look = async (transaction: RunTransaction): Promise<Progress | typeof NOT_YET> => {
    if (request.undo) markDue(transaction, request.site.key)
    const replies: (Unresolved | Waiting)[] = []
    let isEarly = false
    for (const entry of await findOpenCallsWithin(transaction, request.site.key)) {
      if (isPending(entry)) return { stop: entry }
      isEarly ||= entry.live
      if (entry.live || (await wasDeclined(transaction, entry))) continue
      const resolution = await resolveCutOff(services, transaction, inquiry, entry as CutOff, beyondReconciling)
      if (resolution === NOT_YET) isEarly = true
      else if (resolution !== 'resolved' && 'reconcile' in resolution) return resolution
      else if (resolution !== 'resolved') replies.push(resolution.reply)
    }
    if (isEarly) return NOT_YET
    const waiting = firstToWaitFor(replies.filter((reply) => reply.status === 'waiting'))
    return { reply: waiting ?? replies.find(({ status }) => status === 'interrupted') ?? replies[0] }
  }
  for (;;) {
    const progress = await enterWhenFree<Progress, undefined>(services, envelope, look)
    if ('stop' in progress) await stopPending(services, run, progress.stop)
    else if ('reconcile' in progress) await reconcile(services, inquiry, progress.reconcile, beyondReconciling)
    else return progress.reply
  }
}

export async function resolveEffects(
  services: Services,
  envelope: Envelope,
  request: ResolveRequest,
): Promise<ResolveReply | Waiting> {
  const unresolved = await resolveAll(services, envelope, request)
  // What is unknown may have come last, and would then have to be undone first.
  const isOpen = unresolved !== undefined && unresolved.status !== 'failed'
  const reply = (isOpen ? undefined : await undoNext(services, envelope, request)) ?? unresolved
  if (reply?.status === 'waiting') return reply
  const uses = await readUses(services.database, envelope.runId)
  const stale = uses
    .filter(({ undoState }) => undoState !== null)
    .map(({ nodeKey, visit }) => ({ key: nodeKey, visit }))
  return { status: 'wound up', stale, unresolved: reply }
}
