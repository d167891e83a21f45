// Tells when runs are at rest: nothing more will happen in them until somebody acts or time passes.

import { WorkflowNotFoundError } from '@temporalio/client'
import type { ApiContext } from '../../api/context.js'
import { FOLLOW_UP_TASK } from '../../store/approvals.js'
import type { Sql } from '../../store/database.js'
import { admitRuns } from '../../store/run-queue.js'
import { type Reading, readClock } from './database-clock.js'
import { clockQuery, skippedSignal } from './workflow-clock.js'

/** `dueAt` is when something will next happen by itself. */
export type Rest = { dueAt: number }

type OpenRun = { id: string; state: string; busy: boolean; followUpAt: Date | null }

// A run that waits for its turn is at rest only if those before it are, so it brings in all the others.
const OPEN_RUNS = `
  select id, state, log_length, last_event,
    (state = 'queued' and admitted or state = 'active' and idle is null) and not paused
      or exists (select from outbox where run_id = runs.id and (tries > 0 or due_at <= now()))
      or not paused and exists (select from queued_calls where run_id = runs.id) as busy,
    (select min(run_at) from graphile_worker.jobs join approvals on jobs.key = job_key($2, approvals.id)
      where run_id = runs.id and approvals.status = 'pending') as "followUpAt"
  from runs
  where (state in ('queued', 'active') or aftermath is not null)
    and ($1::text is null or id = $1 or exists (select from runs where id = $1 and state = 'queued' and not admitted))
  order by seq`

function listOpenRuns(sql: Sql, runId: string | undefined): Promise<OpenRun[]> {
  return sql.rows(OPEN_RUNS, [runId, FOLLOW_UP_TASK])
}

/** When its next timer is due, which is at once if it is at work. */
async function askWorkflow({ temporal }: ApiContext, runId: string, clock: Reading): Promise<number> {
  const workflow = temporal.workflow.getHandle(runId)
  try {
    const { calls, skippedMs, dueAt } = await workflow.query(clockQuery)
    if (skippedMs >= clock.skippedMs) return calls > 0 ? clock.now : (dueAt ?? Infinity)
    await workflow.signal(skippedSignal, clock.skippedMs)
  } catch (error) {
    // It has just ended, or is being replaced.
    if (!(error instanceof WorkflowNotFoundError)) throw error
  }
  return clock.now
}

/** Looks at one run, or at all. Undefined while there is work going on. */
export async function lookForRest(context: ApiContext, runId?: string): Promise<Rest | undefined> {
  const { database, config } = context
  const clock = await readClock(database)
  const runs = await listOpenRuns(database, runId)
  if (runs.some(({ busy }) => busy)) return undefined
  if ((await admitRuns(database, config.tenants)) > 0) return void context.deliver()
  const started = runs.filter(({ state }) => state !== 'queued')
  const timers = await Promise.all(started.map(({ id }) => askWorkflow(context, id, clock)))
  const dueAt = Math.min(...timers, ...runs.map(({ followUpAt }) => followUpAt?.getTime() ?? Infinity))
  const isUnchanged = JSON.stringify(await listOpenRuns(database, runId)) === JSON.stringify(runs)
  return isUnchanged && dueAt > clock.now ? { dueAt } : undefined
}
