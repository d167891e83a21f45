// Finds failed runs to retry in bulk, and what people have decided about them.

import type { RunFilter } from '../core/contract/run-search.js'
import type { Failure } from '../core/errors/failure.js'
import type { Actor } from '../core/people/owner.js'
import type { Scope } from '../core/people/scope.js'
import type { ApprovalBody } from './approvals.js'
import type { Database, Sql } from './database.js'
import { filters } from './paging.js'
import { failedRunsMatching, needsIndex, runConditions, throughIndexes } from './search/conditions.js'

export type FailedRun = {
  id: string
  seq: number
  graph: string
  program: string
  tenant: string | null
  attempt: number
  error: Failure
  failedAt: Date
}

type FailedRunFilter = RunFilter & {
  owners?: string[]
  failedAfter?: Date
  failedBefore: Date
  after?: number
  limit: number
}

/** Oldest first, and without Belay's own. An error may hold NUL, so it is the caller who looks inside. */
export function listFailedRuns(database: Database, scope: Scope, filter: FailedRunFilter): Promise<FailedRun[]> {
  const found = needsIndex(filter) ? failedRunsMatching(scope, filter) : undefined
  const { where, values } = filters(
    [
      ...runConditions(scope, filter),
      ['owner = any(?)', filter.owners],
      ['ended_at >= ?', filter.failedAfter],
      ['ended_at < ?', filter.failedBefore],
      ['seq > ?', filter.after],
    ],
    found?.values,
  )
  return throughIndexes(database, (sql) =>
    sql.rows(
      `select id, seq, graph, program, nullif(tenant, '') as tenant, attempt, error, ended_at as "failedAt" from runs
       where status = 'failed' and purpose is null and ${where} ${found ? `and seq = any(array(select seq from ${found.from}))` : ''}
       order by seq limit $${values.length + 1}`,
      [...values, filter.limit],
    ),
  )
}

/** The clock by which runs end. */
export async function readClock(sql: Sql): Promise<Date> {
  const [row] = await sql.rows<{ now: Date }>('select clock_timestamp() as now', [])
  return (row as { now: Date }).now
}

/** The keys of the nodes whose latest approval was rejected, where that may have been the end of the node. */
export async function findRejectedNodes(sql: Sql, runId: string): Promise<string[]> {
  const rows = await sql.rows<{ key: string; body: ApprovalBody }>(
    `select node_key as key, body from (
       select distinct on (node_key) node_key, status, body from approvals
       where run_id = $1 and status <> 'cancelled' order by node_key, seq desc
     ) as latest where status = 'rejected'`,
    [runId],
  )
  return rows.flatMap(({ key, body }) => ((body.ifRejected ?? 'fails') === 'fails' ? [key] : []))
}

/** Whether somebody has asked for the run's effects to be undone since it last failed. */
export async function wasUndoneOnRequest(sql: Sql, runId: string): Promise<boolean> {
  const [latest] = await sql.rows<{ type: string; data: Partial<Actor> }>(
    `select type, data from events where run_id = $1 and type in ('run.failed', 'run.undoing') order by seq desc limit 1`,
    [runId],
  )
  return latest?.type === 'run.undoing' && latest.data.by !== undefined
}
