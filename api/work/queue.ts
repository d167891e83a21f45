// Keeps one graphile-worker runner going for as long as the API runs.

import { EventEmitter, setMaxListeners } from 'node:events'
import { Logger, type Runner, run, type WorkerEvents } from 'graphile-worker'
import { dropSpentJobs, freeAbandonedJobs, QUEUE_SCHEMA } from '../../store/work-queue.js'
import { Poller } from '../poller.js'
import { performer, type QueueContext } from './perform.js'
import { POLL_MS, Shares } from './shares.js'
import { DEADLINE_MS, type Task, type Tasks } from './task.js'

const DEFAULT_CONCURRENCY = 10
const RESTART_MS = 250
/** What jobs under way get to finish in when the runner stops. */
const GRACE_MS = 2000
/** Nobody who is alive holds a job for this long. */
const ABANDONED_MS = DEADLINE_MS + 5000
const TIDY_MS = 5000

export class WorkQueue {
  private readonly tasks: [string, Task][]
  private readonly pollers: Poller[]
  private runner: Runner | undefined
  private stopped = false

  constructor(
    private readonly context: QueueContext,
    tasks: Tasks,
  ) {
    this.tasks = Object.entries(tasks).map(([name, task]) => [name, typeof task === 'function' ? { run: task } : task])
    this.pollers = [
      new Poller('work queue', context.log, () => this.runUntilStopped()),
      new Poller('tidying of the work queue', context.log, () => this.tidy()),
    ]
  }

  start(): void {
    for (const poller of this.pollers) poller.kick()
  }

  async stop(): Promise<void> {
    this.stopped = true
    this.stopRunner()
    await Promise.all(this.pollers.map((poller) => poller.stop()))
  }

  private stopRunner(): void {
    // It refuses if it has stopped by itself.
    this.runner?.stop().catch(() => {})
  }

  /** A runner stops by itself when Postgres does not take a job's outcome. The next round starts another. */
  private async runUntilStopped(): Promise<number> {
    const { context, tasks } = this
    const events = new EventEmitter() as WorkerEvents
    const concurrencies = new Map(tasks.map(([name, task]) => [name, task.concurrency ?? DEFAULT_CONCURRENCY]))
    const shares = new Shares(concurrencies, events)
    const stopping = signalAfterGrace(events)
    const firstLook = firstLookOf(events)
    this.runner = await run({
      pgPool: context.database.pool,
      schema: QUEUE_SCHEMA,
      taskList: Object.fromEntries(tasks.map(([name, task]) => [name, performer(context, name, task, stopping)])),
      parsedCronItems: [],
      concurrency: [...concurrencies.values()].reduce((sum, each) => sum + each, 0),
      forbiddenFlags: () => shares.fullTasks(),
      pollInterval: POLL_MS,
      noHandleSignals: true,
      events,
      logger: this.logger(),
      // Unless outcomes are stored in batches, a failure to store one is an unhandled rejection.
      preset: { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0 } },
    })
    // A runner looks its tasks up once, and if that fails it never finds a job.
    if (this.stopped || !(await firstLook)) this.stopRunner()
    await this.runner.promise
    return RESTART_MS
  }

  private async tidy(): Promise<number> {
    await freeAbandonedJobs(this.context.database, ABANDONED_MS)
    await dropSpentJobs(this.context.database)
    return TIDY_MS
  }

  /** A task's own failure has been logged with its cause already. */
  private logger(): Logger {
    const { log } = this.context
    return new Logger(
      () => (level, message, meta) => log[level === 'error' && !meta?.failure ? 'warn' : 'trace'](message),
    )
  }
}

function signalAfterGrace(events: WorkerEvents): AbortSignal {
  const controller = new AbortController()
  // Every job under way listens.
  setMaxListeners(0, controller.signal)
  events.once('pool:gracefulShutdown', () => setTimeout(() => controller.abort(), GRACE_MS).unref())
  return controller.signal
}

/** Whether Postgres answered the runner's first request for a job. */
function firstLookOf(events: WorkerEvents): Promise<boolean> {
  return new Promise((resolve) => {
    events.once('job:start', () => resolve(true))
    events.once('worker:getJob:empty', () => resolve(true))
    events.once('worker:getJob:error', () => resolve(false))
  })
}
