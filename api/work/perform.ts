// Runs one job within its deadline, and does what its task asks for next.

import type { Task as QueueTask } from 'graphile-worker'
import type { JsonObject } from '../../core/values/json.js'
import { repeatJob } from '../../store/work-queue.js'
import type { ApiContext } from '../context.js'
import { DEADLINE_MS, type Task } from './task.js'

export type QueueContext = Pick<ApiContext, 'database' | 'log'>

/** Ends at the deadline or with `stopping`, even if `work` pays its signal no heed. */
async function withDeadline<T>(stopping: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  stopping.throwIfAborted()
  const limit = new AbortController()
  const aborted = new Promise<never>((_, reject) => {
    limit.signal.addEventListener('abort', () => reject(limit.signal.reason))
  })
  const stop = (): void => limit.abort(new Error('The work queue is stopping.'))
  const timer = setTimeout(() => limit.abort(new Error(`The job took more than ${DEADLINE_MS} ms.`)), DEADLINE_MS)
  stopping.addEventListener('abort', stop)
  try {
    return await Promise.race([aborted, work(limit.signal)])
  } finally {
    clearTimeout(timer)
    stopping.removeEventListener('abort', stop)
  }
}

export function performer({ database, log }: QueueContext, name: string, task: Task, stopping: AbortSignal): QueueTask {
  let failing = false
  return async (stored, { job }) => {
    const { tries: earlier = 0, ...payload } = stored as JsonObject
    const tries = Number(earlier) + job.attempts
    const facts = { task: name, ...payload, tries }
    const again = (inMs: number): Promise<void> => repeatJob(database, job, { ...payload, tries }, inMs)
    try {
      const outcome = await withDeadline(stopping, (signal) => task.run(payload as never, { tries, signal }))
      failing = false
      if (outcome) await again(outcome.againInMs)
    } catch (err) {
      const isLast = task.afterFailureMs === undefined && job.attempts >= job.max_attempts
      if (isLast) return log.error({ ...facts, err }, 'A job was given up')
      // An outage is logged once, not for every job.
      log[failing ? 'debug' : 'warn']({ ...facts, err }, 'A job failed, and will be tried again')
      failing = true
      if (task.afterFailureMs !== undefined) return again(task.afterFailureMs)
      // The queue stores this message, and the real one might quote a run's content.
      throw new Error('It failed. The reason is in the log of the API.')
    }
  }
}
