import { withDefaults } from '../core/computations/input-defaults.js'
import type { Ending } from '../core/engine/outcome.js'
import { type Program, planOf } from '../core/engine/program.js'
import { STATE_VERSION } from '../core/engine/state.js'
import { TEMPORAL } from '../core/people/owner.js'
import { findReportedEvents, foldLog } from '../store/log.js'
import { reclaimTickets } from '../store/queued-calls.js'
import { readInbox } from '../store/run-inbox.js'
import { logEndOf } from '../store/run-state.js'
import { RunNotFound, type RunTransaction, withRun } from '../store/run-transaction.js'
import { endRun, readContent, readEnding, reopenRun } from '../store/runs.js'
import { isUndoing } from '../store/undo.js'
import { currentExecution, requireInCharge, storeTail } from './enter.js'
import type { Services } from './services.js'
import type { BeginInput, Closing, Ended, Envelope, Opening } from './types.js'

type Adopted = Omit<Opening, 'state' | keyof Services['config']['worker']>

async function closingOf(transaction: RunTransaction, given?: Ending): Promise<Closing> {
  const ending = given ?? (await readEnding(transaction))
  const execution = currentExecution()
  const aftermath = transaction.run.aftermath !== null
  if (ending.status !== 'succeeded') return { ending, execution, aftermath }
  return { ending: { ...ending, output: await transaction.values.pack(ending.output) }, execution, aftermath }
}

async function adopt(transaction: RunTransaction, program: Program, input: BeginInput): Promise<Adopted | Ended> {
  const { sql, run } = transaction
  const execution = currentExecution()
  if (run.state === 'failed' && input.startedAs !== execution && run.execution !== execution && !isUndoing(run))
    reopenRun(transaction, TEMPORAL, 'reset')
  if (run.aftermath !== null) run.execution = execution
  if (transaction.ended) return { status: 'ended', ...(await closingOf(transaction)) }

  if (run.execution !== execution) {
    // Continuing as new is routine, and no news to those who follow the run.
    run.continuedFrom = run.execution === input.continuedFrom ? run.execution : null
    if (run.execution !== null && run.continuedFrom === null) transaction.emit('run.reloaded', null)
    run.execution = execution
  }
  const isNew = run.startedAt === null
  if (run.state === 'queued') transaction.emit('run.started', null, { attempt: run.attempt })
  Object.assign(run, { state: 'active', admitted: true, startedAt: run.startedAt ?? transaction.now })
  if (run.continuedFrom !== input.continuedFrom) transaction.markBusy()

  const [content, inbox, queued, position] = await Promise.all([
    readContent(sql, run.id),
    isNew ? { open: [], arrived: [] } : readInbox(transaction),
    isNew ? [] : reclaimTickets(transaction),
    logEndOf(transaction, program),
  ])
  const { timeMs } = run.budget
  const sinceMs = run.activeSince === null ? 0 : transaction.now.getTime() - run.activeSince.getTime()
  return {
    status: 'open',
    runId: run.id,
    execution,
    pass: ++run.pass,
    attempt: run.attempt,
    program,
    stateVersion: STATE_VERSION,
    position,
    inbox,
    queued,
    input: await transaction.values.pack(withDefaults(planOf(program, program.root).input, content.input)),
    timeLeftMs: timeMs === undefined ? undefined : timeMs - run.activeMs - sinceMs,
    pause: { paused: run.paused, version: run.pauseVersion },
  }
}

/** Puts the run in this workflow's hands. If the workflow is a reset of a failed run, that is a new attempt. */
export async function begin({ database, pinned, config }: Services, input: BeginInput): Promise<Opening | Ended> {
  const { runId } = input
  try {
    const { program } = await pinned.of(runId)
    const adopted = await withRun(database, runId, (transaction) => adopt(transaction, program, input))
    const { heartbeatTimeoutMs, continueAsNewAfter } = config.worker
    if (adopted.status === 'ended') return { ...adopted, heartbeatTimeoutMs }
    const state = await foldLog(database, program, runId, adopted.position.length)
    return { ...adopted, heartbeatTimeoutMs, continueAsNewAfter, state }
  } catch (error) {
    if (!(error instanceof RunNotFound)) throw error
    return { status: 'ended', ending: { status: 'cancelled' }, execution: currentExecution() }
  }
}

export function finish({ database }: Services, envelope: Envelope, ending: Ending): Promise<Closing> {
  const { runId, tail } = envelope
  const end = async (transaction: RunTransaction, reported: string[]): Promise<Closing> => {
    requireInCharge(transaction, envelope)
    if (transaction.ended) return closingOf(transaction)
    await storeTail(transaction, envelope, reported)
    await endRun(transaction, ending, ending.status === 'cancelled' ? TEMPORAL : undefined)
    return closingOf(transaction, ending)
  }
  return withRun(database, runId, end, (sql) => findReportedEvents(sql, runId, tail))
}
