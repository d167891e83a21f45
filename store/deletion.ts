// Removes a run's content. Tables that cascade from `runs` need no mention here.

import { type Database, lockName, type Sql, type Transaction } from './database.js'
import { releaseFiles } from './files.js'
import { deleteRepeats } from './model-calls/parts.js'
import { RunNotFound } from './run-transaction.js'
import { valuesOwner } from './values.js'
import { queueJob } from './work-queue.js'

export const ERASURE_TASK = 'erasure'
export type Erasure = { runId: string; origin: string }

type Target = { id: string; origin: string; seq: number; expired: boolean | null }

async function deleteSharedContent(sql: Transaction, origin: string): Promise<void> {
  sql.write('delete from blobs where owner = any($1)', [[`${origin}/workspaces`, valuesOwner(origin)]])
  await releaseFiles(sql, origin)
}

/**
 * A run and its forks share their tool calls, which is what keeps a fork from repeating an effect, their large
 * values, files and workspaces. A later one may also go on from an earlier one's transcript. All of that goes with the last of them.
 */
async function deleteShared(sql: Transaction, { id, origin, seq }: Target): Promise<void> {
  const others = await sql.rows<{ seq: number }>(
    'select seq from runs where (id = $1 or origin = $1 and forked_from is not null) and id <> $2',
    [origin, id],
  )
  if (others.length === 0) {
    sql.write('delete from journal where origin = $1', [origin])
    sql.write('delete from effects where origin = $1', [origin])
    sql.write('delete from transcripts where origin = $1', [origin])
    await deleteSharedContent(sql, origin)
  } else if (others.every((other) => other.seq < seq)) {
    sql.write(`delete from journal where key in (select call_key from ledger where run_id = $1 and kind = 'model')`, [
      id,
    ])
    sql.write('delete from transcripts where origin = $1 and run_id = $2', [origin, id])
  }
}

/** Says false, and deletes nothing, if the run has not ended, ended less than `ageMs` ago, or has effects to see to. */
export function deleteRun(database: Database, id: string, ageMs = 0): Promise<boolean> {
  return database.transaction(async (sql) => {
    const [target] = await sql.rows<Target>(
      `select id, origin, seq, ended_at <= clock_timestamp() - $2 * interval '1 ms' and aftermath is null as expired
       from runs where id = $1 for update`,
      [id, ageMs],
    )
    if (target === undefined) throw new RunNotFound(`There is no run ${id}.`)
    if (!target.expired) return false
    // Two forks deleted at once would each leave what they share to the other.
    lockName(sql, `belay deletion ${target.origin}`)
    await deleteShared(sql, target)
    sql.write('delete from runs where id = $1', [id])
    deleteRepeats(sql, id)
    sql.write('delete from outbox where run_id = $1', [id])
    sql.write('delete from blobs where owner = $1', [id])
    queueJob(sql, { task: ERASURE_TASK, key: id, payload: { runId: id, origin: target.origin } satisfies Erasure })
    return true
  })
}

export async function listExpiredRuns(sql: Sql, ageMs: number, limit: number): Promise<string[]> {
  const rows = await sql.rows<{ id: string }>(
    `select id from runs where ended_at <= now() - $1 * interval '1 ms' and aftermath is null order by ended_at limit $2`,
    [ageMs, limit],
  )
  return rows.map(({ id }) => id)
}

/** A workflow or call that was still winding down may have stored more since the run was deleted. */
export function deleteLateContent(database: Database, { runId, origin }: Erasure): Promise<void> {
  return database.transaction(async (sql) => {
    sql.write('delete from blobs where owner = $1', [runId])
    deleteRepeats(sql, runId)
    const others = await sql.rows('select from runs where id = $1 or origin = $1 and forked_from is not null limit 1', [
      origin,
    ])
    if (others.length === 0) await deleteSharedContent(sql, origin)
  })
}
