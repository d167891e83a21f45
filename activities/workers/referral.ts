// Gets a call to a worker that can make it.

import { ApplicationFailure } from '@temporalio/common'
import { INTERRUPTED, type Interrupted } from '../../core/engine/outcome.js'
import { type Site, workerTopic } from '../../core/engine/site.js'
import { digest } from '../../core/values/digest.js'
import { formatDuration } from '../../core/values/duration.js'
import type { Need } from '../../core/workers/abilities.js'
import type { Sql } from '../../store/database.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { findQueueFor, missingForMs } from '../../store/workers.js'
import { fault } from '../faults.js'
import type { Services } from '../services.js'
import type { Closable, Fault, Referral, Waiting } from '../types.js'

const SOONEST_LOOK_MS = 1000
const LATEST_LOOK_MS = 15_000
const FUNCTION_REMEDY =
  'It has been removed, or what goes into it or is read from it has changed. ' +
  'Fork the run from this node with the version "latest", or start a worker of the earlier config and retry.'

/** Ends the activity, and has the workflow make the same call on another worker. */
export function refer(message: string, referral: Referral = {}): ApplicationFailure {
  return ApplicationFailure.create({
    type: 'Referred',
    message,
    details: [referral],
    nonRetryable: true,
    category: 'BENIGN',
  })
}

export function isReferral(error: unknown): boolean {
  return error instanceof ApplicationFailure && error.type === 'Referred'
}

/** For something that this worker lacks. It returns only if every other live worker lacks it too. */
export async function referIfOffered(sql: Sql, need: Need): Promise<void> {
  const taskQueue = await findQueueFor(sql, need)
  if (taskQueue !== undefined) throw refer(`The ${need.kind} "${need.name}" is on another worker.`, { taskQueue })
}

/** For a call whose tool or model this worker lacks: it goes to one that has it, waits for such a worker, or fails. */
export async function seekWorker(
  { config }: Services,
  transaction: RunTransaction,
  { key, site, close }: Closable & { key: string; site: Site },
  need: Need,
): Promise<Waiting | Interrupted | Fault> {
  const { kind, name } = need
  await referIfOffered(transaction.sql, need)
  const { missingTimeoutMs } = config.worker
  const missingMs = await missingForMs(transaction.sql, need)
  const leftMs = missingTimeoutMs - missingMs
  if (leftMs <= 0) {
    const message =
      `No worker has had the ${kind} "${name}" for ${formatDuration(missingTimeoutMs)}. ` +
      (kind === 'function' ? FUNCTION_REMEDY : 'Start one whose config has it, and retry the run.')
    return fault(kind === 'model' ? 'model_failed' : 'tool_failed', message, 'not_configured')
  }
  if (close !== undefined) return INTERRUPTED

  const id = digest('missing', key)
  const until = new Date(transaction.now.getTime() + leftMs).toISOString()
  if (!(await transaction.seen([id])).has(id))
    transaction.emit('worker.missing', site.path, { [kind]: name, until }, { id })
  const lookInMs = Math.min(Math.max(Math.ceil(missingMs / 4), SOONEST_LOOK_MS), LATEST_LOOK_MS)
  return { status: 'waiting', topic: workerTopic(name), ms: Math.min(lookInMs, leftMs) }
}
