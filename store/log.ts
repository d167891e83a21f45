// A run's log: adding to it, together with its views, and reading the state back from it.

import { type Entry, type LogRecord, type Position, positionAfter, START, type Tail } from '../core/engine/log.js'
import type { Program } from '../core/engine/program.js'
import { advance } from '../core/engine/scheduler.js'
import { initialState, type RunState, STATE_VERSION, type StepState } from '../core/engine/state.js'
import { json, type Sql, type Transaction } from './database.js'
import { saveReports } from './reports.js'
import { findEventIds, type RunTransaction } from './run-transaction.js'

/** A state that took more entries than this to work out is kept. */
const SNAPSHOT_AFTER = 200
const PAGE = 2000

type Row = Position & { entry: Entry }

function insert(sql: Transaction, runId: string, rows: Row[]): void {
  sql.write('insert into log (run_id, seq, hash, entry) select $1, * from unnest($2::int[], $3::text[], $4::json[])', [
    runId,
    rows.map(({ length }) => length),
    rows.map(({ hash }) => hash),
    rows.map(({ entry }) => json(entry)),
  ])
}

/** Starts an empty log with steps that are taken over from elsewhere. */
export function seedLog(sql: Transaction, runId: string, steps: Record<string, StepState>): Position {
  const entry: Entry = { type: 'seeded', steps, at: 0 }
  const position = positionAfter(START, entry)
  insert(sql, runId, [{ ...position, entry }])
  sql.write('update runs set log_length = 1, log_hash = $2 where id = $1', [runId, position.hash])
  return position
}

/** Which of the tail's events the run has already. It has to follow the run's lock. */
export function findReportedEvents(sql: Sql, runId: string, { records }: Tail): Promise<string[]> {
  const reports = records.flatMap((record) => record.reports)
  return findEventIds(
    sql,
    runId,
    reports.flatMap((report) => (report.type === 'event' ? (report.event.id ?? []) : [])),
  )
}

/** The records of the tail that are not stored yet, or undefined if the tail is no part of the stored log. */
async function unstoredIn({ sql, run }: RunTransaction, { after, records }: Tail): Promise<LogRecord[] | undefined> {
  const { length, hash } = records.at(-1) ?? after
  if (length < run.logLength) {
    // Another call has stored more already.
    const same = await sql.rows('select from log where run_id = $1 and seq = $2 and hash = $3', [run.id, length, hash])
    return same.length > 0 ? [] : undefined
  }
  const meets = [after, ...records].find((position) => position.length === run.logLength)?.hash === run.logHash
  return meets ? records.slice(run.logLength - after.length) : undefined
}

/** Stores what is new in the tail. Says false, and stores nothing, if its workflow remembers another past. */
export async function appendTail(transaction: RunTransaction, tail: Tail, reported: string[]): Promise<boolean> {
  const records = await unstoredIn(transaction, tail)
  const last = records?.at(-1)
  if (records === undefined || last === undefined) return records !== undefined
  insert(transaction.sql, transaction.run.id, records)
  Object.assign(transaction.run, { logLength: last.length, logHash: last.hash })
  await saveReports(transaction, records, new Set(reported))
  return true
}

/** The fold of the log's first `length` entries. Entries never change, so this needs no lock. */
export async function foldLog(database: Sql, program: Program, runId: string, length: number): Promise<RunState> {
  if (length === 0) return initialState()
  const [snapshot] = await database.rows<{ length: number; state: RunState }>(
    'select log_length as length, state from snapshots where run_id = $1 and version = $2 and log_length <= $3',
    [runId, STATE_VERSION, length],
  )
  const { state = initialState(), length: start = 0 } = snapshot ?? {}
  for (let after = start; after < length; after += PAGE) {
    const rows = await database.rows<{ entry: Entry }>(
      'select entry from log where run_id = $1 and seq > $2 and seq <= $3 order by seq',
      [runId, after, Math.min(after + PAGE, length)],
    )
    for (const { entry } of rows) advance(program, state, entry)
  }
  if (length - start > SNAPSHOT_AFTER) {
    await database.rows(
      `insert into snapshots (run_id, version, log_length, state) select id, $2, $3, $4 from runs where id = $1
       on conflict (run_id) do update set version = $2, log_length = $3, state = $4`,
      [runId, STATE_VERSION, length, json(state)],
    )
  }
  return state
}
