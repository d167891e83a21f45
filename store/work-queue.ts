// Jobs for the APIs to do, kept by graphile-worker. Triggers add them with the SQL function `queue_job`.

import type { JsonObject } from '../core/values/json.js'
import { type Database, json, type Sql, type Transaction } from './database.js'

export const QUEUE_SCHEMA = 'graphile_worker'

interface NewJob {
  task: string
  /** A job replaces the one that waits under the same task and key. */
  key: string
  /** Ids only: deleting a run does not reach into the queue. The name `tries` is taken. */
  payload: JsonObject
  /** At once, if left out. */
  runAt?: Date
}

/** The job exists only if the transaction that causes it commits. */
export function queueJob(sql: Transaction, { task, key, payload, runAt }: NewJob): void {
  sql.write('select queue_job($1, $2, $3, $4)', [task, key, json(payload), runAt])
}

/** Drops the waiting jobs of every task whose name starts with `prefix`, apart from the tasks in `kept`. */
export function dropJobs(sql: Transaction, prefix: string, kept: string[]): void {
  sql.write(
    `select from graphile_worker.complete_jobs(array(
       select id from graphile_worker.jobs where starts_with(task_identifier, $1) and task_identifier <> all($2)
     ))`,
    [prefix, kept],
  )
}

type HeldJob = { id: string; key: string | null }

/** Adds the next try of a job that is under way, unless the job has been replaced meanwhile. */
export function repeatJob(database: Database, { id, key }: HeldJob, payload: JsonObject, inMs: number): Promise<void> {
  return database.transaction(async (sql) => {
    // Removing it is the only public way to learn, under a lock, which job has the key.
    sql.write('savepoint keyed')
    const [holder] = await sql.rows<{ own: boolean | null }>(
      'select id = $2 as own from graphile_worker.remove_job($1)',
      [key, id],
    )
    if (key !== null && !holder?.own) return sql.write('rollback to keyed')
    sql.write(
      `select graphile_worker.add_job(
         task_identifier, $2, queue_name, now() + $3 * interval '1 ms', job_key => $4, flags => array[task_identifier]
       ) from graphile_worker.jobs where id = $1`,
      [id, json(payload), inMs, key],
    )
  })
}

/** Frees all jobs of whoever has held one for `heldMs`. graphile-worker would wait four hours. */
export async function freeAbandonedJobs(sql: Sql, heldMs: number): Promise<void> {
  await sql.rows(
    `select graphile_worker.force_unlock_workers(array_agg(distinct locked_by)) from graphile_worker.jobs
     where locked_at < now() - $1 * interval '1 ms' having count(*) > 0`,
    [heldMs],
  )
}

/** graphile-worker keeps a job that has no tries left, and counts a replaced one among those. */
export async function dropSpentJobs(sql: Sql): Promise<void> {
  await sql.rows(
    `select from graphile_worker.complete_jobs(array(
       select id from graphile_worker.jobs where attempts >= max_attempts and locked_at is null
     ))`,
  )
}
