// What the sweep reads of runs, the row by which the APIs take turns at it, and the count of replaced workflows.

import type { JsonObject } from '../core/values/json.js'
import { json, type Sql } from './database.js'
import type { RunRow, RunTransaction } from './run-transaction.js'

/** `expected` says that the run should have an open workflow: it needs one, and its start is not still on its way. */
export type SweptRun = Pick<RunRow, 'state' | 'attempt' | 'execution' | 'pass'> & {
  id: string
  seq: number
  expected: boolean
}

const NEEDS_WORKFLOW = `(admitted and state in ('queued', 'active') or aftermath is not null)`
const COLUMNS = `id, seq, state, attempt, execution, pass,
  ${NEEDS_WORKFLOW} and id not in (select run_id from outbox where kind = 'start') as expected`

export async function findSweptRuns(sql: Sql, ids: string[]): Promise<Map<string, SweptRun>> {
  const runs = ids.length === 0 ? [] : await sql.rows<SweptRun>(`select ${COLUMNS} from runs where id = any($1)`, [ids])
  return new Map(runs.map((run) => [run.id, run]))
}

export function listRunsNeedingWorkflow(sql: Sql, afterSeq: number, limit: number): Promise<SweptRun[]> {
  const text = `select ${COLUMNS} from runs where ${NEEDS_WORKFLOW} and seq > $1 order by seq limit $2`
  return sql.rows(text, [afterSeq, limit])
}

/** The sweep's progress, if a round is due. No other API gets one for `leaseMs`, in case this one dies with it. */
export async function takeSweepTurn<Progress>(sql: Sql, leaseMs: number): Promise<Progress | undefined> {
  const [turn] = await sql.rows<{ progress: Progress }>(
    `update sweep set due_at = now() + $1 * interval '1 ms' where due_at <= now() returning progress`,
    [leaseMs],
  )
  return turn?.progress
}

export async function endSweepTurn(sql: Sql, progress: JsonObject, restMs: number): Promise<void> {
  await sql.rows(`update sweep set progress = $1, due_at = now() + $2 * interval '1 ms'`, [json(progress), restMs])
}

const REPLACED = 'run.replaced'

export function recordReplacement(transaction: RunTransaction, reason: string): void {
  transaction.emit(REPLACED, null, { attempt: transaction.run.attempt, reason })
}

/** How many workflows of the run's present attempt have been replaced lately. */
export async function countReplacements({ sql, run, now }: RunTransaction, withinMs: number): Promise<number> {
  const rows = await sql.rows<{ data: { attempt: number } }>(
    'select data from events where run_id = $1 and type = $2 and at > $3',
    [run.id, REPLACED, new Date(now.getTime() - withinMs)],
  )
  return rows.filter(({ data }) => data.attempt === run.attempt).length
}
