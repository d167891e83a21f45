// A call that finishes later. Its step waits for the callback, and is woken to poll it and when its time is up.

import { INTERRUPTED } from '../../core/engine/outcome.js'
import { callbackTopic } from '../../core/engine/site.js'
import type { Tool } from '../../harness/tools/toolbox.js'
import { setPending, storeLaterResult } from '../../store/callbacks.js'
import { recordError } from '../../store/effects.js'
import { type JournalEntry, type PendingCall, release } from '../../store/journal.js'
import type { RunHeader, RunTransaction } from '../../store/run-transaction.js'
import { persist } from '../enter.js'
import { fault, safeMessageOf } from '../faults.js'
import type { Services } from '../services.js'
import type { Fault, ToolReply, Waiting } from '../types.js'
import { referIfOffered } from '../workers/referral.js'
import { findWorkerTool, type Invocation, lacksTool, readResult, runHook } from './invoke.js'
import { asTakenEffect, storeFault } from './record.js'
import type { Screened } from './screen.js'
import { isRetryable, provesNothingHappened } from './thrown.js'

/** A callback wakes only the run that made the call, so a fork that waits for it looks by itself. */
const LOOK_EVERY_MS = 5000
/** How long after a call's timeout its own run is left to end it. */
const LEFT_TO_ITS_RUN_MS = 60_000

export type PendingEntry = JournalEntry & { pending: PendingCall; called: NonNullable<JournalEntry['called']> }
export const isPending = (entry: JournalEntry | undefined): entry is PendingEntry =>
  entry?.state === 'claimed' && entry.pending !== null

const claimOf = ({ key, claims }: JournalEntry) => ({ key, number: claims })

async function callHook(
  services: Services,
  run: RunHeader,
  entry: PendingEntry,
  hook: 'poll' | 'cancel',
): Promise<Invocation | undefined> {
  const name = entry.called.tool
  if (await lacksTool(services, run, name)) await referIfOffered(services.database, { kind: 'tool', name })
  const tool: Tool | undefined = await findWorkerTool(services, run, name)
  if (tool?.[hook] === undefined) return undefined
  try {
    const returned = await runHook(services, run, { tool, node: entry.called.node, key: entry.key }, (context) =>
      tool[hook]?.(structuredClone(entry.pending.state ?? null), context),
    )
    return hook === 'poll' ? await readResult(tool, returned) : { status: 'returned', value: null }
  } catch (error) {
    return { status: 'threw', error }
  }
}

function emit(transaction: RunTransaction, { key, called }: PendingEntry, type: string, data: object = {}): void {
  transaction.emit(type, called.node, { tool: called.tool, step: key, ...data })
}

/**
 * Ends the wait for a call that is no longer wanted, after a last look at it. An effect that its tool cannot cancel
 * then counts as cut off. `onCancelled` runs in the transaction that records that nothing came of it.
 */
export async function stopPending(
  services: Services,
  run: RunHeader,
  entry: PendingEntry,
  {
    failures = entry.failures,
    onCancelled,
  }: { failures?: number; onCancelled?: (transaction: RunTransaction) => Promise<unknown> } = {},
): Promise<void> {
  const polled = entry.pending.everyMs === undefined ? undefined : await callHook(services, run, entry, 'poll')
  // Work whose result is refused has been done all the same. Cancelling it would pass for proof that it was not.
  const hasAnswered = polled?.status === 'returned' || polled?.status === 'unusable'
  const cancelled = hasAnswered ? undefined : await callHook(services, run, entry, 'cancel')
  await persist(services, run.id, async (transaction) => {
    if (polled?.status === 'returned') return void (await storeLaterResult(transaction, entry, polled.value, 'poll'))
    if (entry.effect === null || cancelled?.status === 'returned') {
      if (!(await release(transaction.sql, claimOf(entry), 0))) return
      emit(transaction, entry, 'tool.cancelled')
      await onCancelled?.(transaction)
    } else if (await setPending(transaction.sql, claimOf(entry), null, failures)) {
      const why =
        cancelled?.status === 'threw' ? ` It could not be cancelled: ${safeMessageOf(services, cancelled.error)}` : ''
      emit(transaction, entry, 'tool.failed', {
        error: polled?.status === 'unusable' ? safeMessageOf(services, polled.error) : `Its result has not come.${why}`,
        reason: 'cut_off',
        outcome: 'unknown',
        final: false,
      })
    }
  })
}

async function poll(
  services: Services,
  { run, request, keys }: Screened,
  entry: PendingEntry,
  now: number,
): Promise<void> {
  const polled = (await callHook(services, run, entry, 'poll')) ?? { status: 'threw', error: 'It has no poll.' }
  await persist(services, run.id, async (transaction) => {
    if (polled.status === 'returned') return void (await storeLaterResult(transaction, entry, polled.value, 'poll'))
    const { state = entry.pending.state, everyMs = entry.pending.everyMs ?? 0 } =
      polled.status === 'pending' ? polled.pending : {}
    const problem: Fault | undefined =
      polled.status === 'pending'
        ? undefined
        : fault('tool_failed', `${request.tool} failed: ${safeMessageOf(services, polled.error)}`)
    // A look that fails says nothing about the work itself, unless the tool says that this is final.
    if (problem === undefined || (polled.status === 'threw' && isRetryable(polled.error, true))) {
      const goesOn = await setPending(
        transaction.sql,
        claimOf(entry),
        { ...entry.pending, state, everyMs, pollAt: now + everyMs },
        entry.failures,
      )
      if (goesOn && problem !== undefined)
        emit(transaction, entry, 'tool.failed', { error: problem.message, final: false })
    } else if (polled.status === 'unusable') {
      const refused = { ...problem, reason: polled.reason }
      await storeFault(transaction, request, keys.result, entry.effect === null ? refused : asTakenEffect(refused))
    } else if (await release(transaction.sql, claimOf(entry), 0)) {
      if (polled.status === 'threw' && !provesNothingHappened(polled.error))
        recordError(transaction, entry.key, problem.message)
      await storeFault(transaction, request, keys.call, problem)
    }
  })
}

/** Undefined if the journal has changed, and has to be consulted again. `now` is the database's time. */
export async function followPending(
  services: Services,
  call: Screened,
  entry: PendingEntry,
  now: number,
): Promise<ToolReply | Waiting | undefined> {
  const { run, request, keys } = call
  const { until, pollAt = Infinity } = entry.pending
  // Whatever closed the wait decides later what becomes of the call: its step takes it up again, or is wound up.
  if (request.close !== undefined) return INTERRUPTED
  if (now >= until) {
    const late = fault('timeout', `The result of ${request.tool} did not come in time.`, 'pending')
    // An idempotent call is not started over by itself: the wait would only be as long again.
    const failures = entry.effect?.idempotent ? request.attempts : entry.failures + 1
    await stopPending(services, run, entry, {
      failures,
      onCancelled: (transaction) => storeFault(transaction, request, keys.call, late),
    })
    return undefined
  }
  if (now >= pollAt) return void (await poll(services, call, entry, now))
  const ms = Math.min(until - now, pollAt - now, entry.runId === run.id ? Infinity : LOOK_EVERY_MS)
  return { status: 'waiting', topic: callbackTopic(entry.key), ms }
}

/**
 * For another call of the same node, which has to end before this one starts. One of a fork or its source is waited
 * for: that run may still want it, and the two would cancel each other's calls for ever.
 */
export async function clearTheWay(
  services: Services,
  { run, request }: Screened,
  entry: PendingEntry,
  now: number,
): Promise<ToolReply | Waiting | undefined> {
  if (entry.runId === run.id || now >= entry.pending.until + LEFT_TO_ITS_RUN_MS)
    return void (await stopPending(services, run, entry))
  if (request.close !== undefined) return INTERRUPTED
  return { status: 'waiting', topic: callbackTopic(entry.key), ms: LOOK_EVERY_MS }
}
