// Turns what Temporal's Schedules report into runs.

import { principalNow } from '../../core/people/principal.js'
import { parseDuration } from '../../core/values/duration.js'
import { findByIdempotencyKey } from '../../store/runs.js'
import {
  FIRING_TASK,
  type FiringOutcome,
  findRevision,
  nextFiring,
  type PendingFiring,
  type ScheduleJob,
  type ScheduleRevision,
  settleFiring,
  shownName,
} from '../../store/schedules.js'
import type { ApiContext } from '../context.js'
import { idempotencyOf } from '../http/idempotency.js'
import { Problem } from '../http/problems.js'
import { submitRun } from '../runs/submissions.js'
import type { Outcome, Tasks, Try } from '../work/task.js'
import { occasionOf } from './cron.js'

const FIRINGS_PER_JOB = 20
const AFTER_FAILURE_MS = 1000

async function fire(context: ApiContext, schedule: ScheduleRevision, firing: PendingFiring): Promise<FiringOutcome> {
  const { name, definition, caller: saver } = schedule
  if (definition === null) return { status: 'skipped', reason: 'The schedule was deleted.' }
  const { cron, timeZone, overlap, catchUp, paused, ...request } = definition
  const idempotencyKey = `schedule ${name} ${occasionOf(definition, firing.at)}`
  const caller = principalNow(context.config, saver)
  const earlier = caller && (await findByIdempotencyKey(context.database, idempotencyOf(caller, idempotencyKey)))
  if (earlier !== undefined) return { status: 'started', runId: earlier.id }

  if (paused) return { status: 'skipped', reason: 'The schedule is paused.' }
  if (firing.lateMs > (parseDuration(catchUp) ?? 0))
    return { status: 'skipped', reason: `It was more than ${catchUp} late.` }
  if (overlap === 'skip' && firing.overlaps) return { status: 'skipped', reason: 'An earlier run had not ended.' }
  if (caller === undefined)
    return {
      status: 'failed',
      reason: `The config no longer lets "${saver.name}", which saved the schedule, start it. Save it again.`,
    }
  try {
    const metadata = { ...request.metadata, schedule: shownName(saver, name), scheduledAt: firing.at.toISOString() }
    return { status: 'started', runId: await submitRun(context, { caller, idempotencyKey }, { ...request, metadata }) }
  } catch (error) {
    if (error instanceof Problem && error.status < 500) return { status: 'failed', reason: error.message }
    throw error
  }
}

/** Oldest first, since whether one overlaps depends on those before it. */
async function firePending(context: ApiContext, name: string, { signal }: Try): Promise<Outcome | undefined> {
  const { database, log } = context
  for (let count = 0; count < FIRINGS_PER_JOB; count++) {
    const firing = await nextFiring(database, name)
    const schedule = firing && (await findRevision(database, name))
    if (firing === undefined || schedule === undefined) return undefined
    signal.throwIfAborted()
    const outcome = await fire(context, schedule, firing)
    if (outcome.status === 'failed') log.error({ schedule: name }, `A scheduled run did not start. ${outcome.reason}`)
    await settleFiring(database, name, firing.at, outcome)
  }
  return { againInMs: 0 }
}

export function scheduleFiringTasks(context: ApiContext): Tasks {
  return {
    [FIRING_TASK]: {
      afterFailureMs: AFTER_FAILURE_MS,
      run: ({ name }: ScheduleJob, thisTry) => firePending(context, name, thisTry),
    },
  }
}
