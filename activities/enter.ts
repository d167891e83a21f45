// How every activity starts: it checks that its workflow is still the one in charge, and stores the log's tail.

import { setTimeout as delay } from 'node:timers/promises'
import { activityInfo, sleep } from '@temporalio/activity'
import { ApplicationFailure } from '@temporalio/common'
import { asFailureMessage } from '../core/values/text.js'
import { isUnavailable } from '../store/database.js'
import { appendTail, findReportedEvents } from '../store/log.js'
import { type Ahead, type RunTransaction, type RunWork, withRun } from '../store/run-transaction.js'
import type { Services } from './services.js'
import type { Diversion, Envelope, PauseState } from './types.js'

const FIRST_POLL_MS = 20
const LONGEST_POLL_MS = 500
const PERSIST_FOR_MS = 600_000

/** Ends the activity for good, and tells the workflow why it cannot go on as it meant to. */
export function diversion(type: Diversion, message: string, ...details: PauseState[]): ApplicationFailure {
  return ApplicationFailure.create({ type, message, details, nonRetryable: true, category: 'BENIGN' })
}

/** Has Temporal make the call again. */
export function tryAgain(message: string, afterMs?: number): ApplicationFailure {
  return ApplicationFailure.create({
    type: 'CallFailed',
    message: asFailureMessage(message),
    nextRetryDelay: afterMs,
    category: 'BENIGN',
  })
}

export function takenOver(): ApplicationFailure {
  return tryAgain('Another try has taken this call over.')
}

export function currentExecution(): string {
  return activityInfo().workflowExecution?.runId ?? ''
}

/** After a reset, the workflow remembers less than Postgres does, and has to read the run again. */
function isInCharge({ run }: RunTransaction, { execution, pass }: Envelope): boolean {
  const isDue = pass === 'ended' ? run.aftermath !== null : execution === run.execution && pass === run.pass
  return isDue && execution === currentExecution()
}

const wasReset = (): ApplicationFailure => diversion('Reset', 'The workflow was reset.')

export function requireInCharge(transaction: RunTransaction, envelope: Envelope): void {
  if (!isInCharge(transaction, envelope)) throw wasReset()
}

/** `reported` are the events in the tail that the run has already. */
export async function storeTail(transaction: RunTransaction, { tail }: Envelope, reported: string[]): Promise<void> {
  if (!(await appendTail(transaction, tail, reported))) throw wasReset()
}

/** For activities that only keep records, and so go on while the run is paused. */
export function enterToRecord<T, Early = undefined>(
  { database }: Services,
  envelope: Envelope,
  work: RunWork<T, Early>,
  ahead?: Ahead<Early>,
): Promise<T> {
  return withRun<T, [string[], Early | undefined]>(
    database,
    envelope.runId,
    async (transaction, [reported, early]) => {
      requireInCharge(transaction, envelope)
      if (envelope.pass === 'ended') return work(transaction, early as Early)
      if (transaction.ended) throw diversion('RunEnded', `The run is ${transaction.status}.`)
      await storeTail(transaction, envelope, reported)
      return work(transaction, early as Early)
    },
    (sql) => Promise.all([findReportedEvents(sql, envelope.runId, envelope.tail), ahead?.(sql)]),
  )
}

/** Runs `work` under the run's lock, unless the run is paused. `ahead` are reads that are sent along with the lock. */
export function enter<T, Early = undefined>(
  services: Services,
  envelope: Envelope,
  work: RunWork<T, Early>,
  ahead?: Ahead<Early>,
): Promise<T> {
  const unlessPaused: RunWork<T, Early> = (transaction, early) => {
    const { paused, pauseVersion } = transaction.run
    if (paused) throw diversion('Paused', 'The run is paused.', { paused, version: pauseVersion })
    transaction.markBusy()
    return work(transaction, early)
  }
  return enterToRecord(services, envelope, unlessPaused, ahead)
}

/** An earlier try of the same call, or an effect of the same node, is still at work. */
export const NOT_YET = Symbol('not yet')
/** The call has been put in a line. */
export const IN_LINE = Symbol('in line')
export type Held = typeof NOT_YET | typeof IN_LINE

/** Ends an activity whose call waits in a line. */
export class LeftInLine extends Error {}

/** Like `enter`, for a call that may be held back. */
export async function enterWhenFree<T, Early>(
  services: Services,
  envelope: Envelope,
  work: RunWork<T | Held, Early>,
  ahead?: Ahead<Early>,
): Promise<T> {
  for (let pollMs = FIRST_POLL_MS; ; pollMs = Math.min(2 * pollMs, LONGEST_POLL_MS)) {
    const result = await enter(services, envelope, work, ahead)
    if (result === IN_LINE) throw new LeftInLine()
    if (result !== NOT_YET) return result
    await sleep(Math.ceil(pollMs * (0.5 + Math.random())))
  }
}

/** Stores what a call came to. It outwaits a database that is away, as the result cannot be had again for free. */
export async function persist<T, Early = undefined>(
  { database }: Services,
  runId: string,
  work: RunWork<T, Early>,
  ahead?: Ahead<Early>,
): Promise<T> {
  const giveUpAt = Date.now() + PERSIST_FOR_MS
  for (;;) {
    try {
      return await withRun(database, runId, work, ahead)
    } catch (error) {
      if (!isUnavailable(error) || Date.now() > giveUpAt) throw error
      await delay(LONGEST_POLL_MS, undefined, { ref: false })
    }
  }
}

/** For a call that has begun already, and so is recorded even if its run has been paused, reset or ended since. */
export function enterLate<T, Early = undefined>(
  services: Services,
  envelope: Envelope,
  work: RunWork<T, Early>,
  ahead?: Ahead<Early>,
): Promise<T> {
  return persist<T, [string[], Early | undefined]>(
    services,
    envelope.runId,
    async (transaction, [reported, early]) => {
      const goesOn = isInCharge(transaction, envelope) && !transaction.ended
      if (goesOn && (await appendTail(transaction, envelope.tail, reported))) transaction.markBusy()
      return work(transaction, early as Early)
    },
    (sql) => Promise.all([findReportedEvents(sql, envelope.runId, envelope.tail), ahead?.(sql)]),
  )
}
