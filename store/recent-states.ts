// The states of large runs that this process has folded lately, so that each of a map's gates folds only what is new.

import type { Entry, Position } from '../core/engine/log.js'
import type { Program } from '../core/engine/program.js'
import { advance } from '../core/engine/scheduler.js'
import type { RunState } from '../core/engine/state.js'
import { foldLog } from './log.js'
import type { RunTransaction } from './run-transaction.js'

const MOST_RUNS = 8
const LARGE = 200

const recent = new Map<string, Position & { state: RunState }>()

/** It may be read only while the transaction holds the run's lock, as the next one changes it. */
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
