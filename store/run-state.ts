// Reads a run's state from its log.

import type { Entry, Position } from '../core/engine/log.js'
import type { Program } from '../core/engine/program.js'
import { advance } from '../core/engine/scheduler.js'
import type { RunState } from '../core/engine/state.js'
import type { Database } from './database.js'
import { importEffects } from './format-1/effects.js'
import { importSteps } from './format-1/import.js'
import { foldLog, seedLog } from './log.js'
import { type RunTransaction, withRun } from './run-transaction.js'

/** The end of the run's log. A run of format 1 has none until it is first read, and gets one from its results. */
async function findLogEnd(transaction: RunTransaction, program: Program): Promise<Position> {
  const { sql, run } = transaction
  const isUnread = run.format === 1 && run.logLength === 0
  if (isUnread) await importEffects(transaction)
  const steps = isUnread ? await importSteps(transaction, program) : {}
  return Object.keys(steps).length > 0 ? seedLog(sql, run.id, steps) : { length: run.logLength, hash: run.logHash }
}

/** For a transaction that goes on to change the run. */
export async function logEndOf(transaction: RunTransaction, program: Program): Promise<Position> {
  const end = await findLogEnd(transaction, program)
  Object.assign(transaction.run, { logLength: end.length, logHash: end.hash })
  return end
}

/** Reading a run does not count as an update of it, even if that gives it its log. */
export async function readState(database: Database, program: Program, runId: string): Promise<RunState> {
  const { length } = await withRun(database, runId, (transaction) => findLogEnd(transaction, program))
  return foldLog(database, program, runId, length)
}

const MOST_RUNS = 8
const LARGE = 200

/** The states of large runs that this process has folded lately, so that each of a map's gates folds only what is new. */
const recent = new Map<string, Position & { state: RunState }>()

/** The state may be read only while the transaction holds the run's lock, because the next call changes it in place. */
export async function presentState({ sql, run }: RunTransaction, program: Program): Promise<RunState> {
  const known = recent.get(run.id)
  recent.delete(run.id)
  const text = 'select hash, entry from log where run_id = $1 and seq >= $2 order by seq'
  const [last, ...added] = known ? await sql.rows<{ hash: string; entry: Entry }>(text, [run.id, known.length]) : []
  // The transaction that stored its last entries may have been rolled back.
  const kept = known?.hash === last?.hash ? known?.state : undefined
  if (kept !== undefined) for (const { entry } of added) advance(program, kept, entry)
  const state = kept ?? (await foldLog(sql, program, run.id, run.logLength))
  if (run.logLength > LARGE) recent.set(run.id, { length: run.logLength, hash: run.logHash, state })
  for (const id of [...recent.keys()].slice(0, -MOST_RUNS)) recent.delete(id)
  return state
}
