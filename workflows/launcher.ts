import {
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  isCancellation,
  scheduleActivity,
  scheduleLocalActivity,
  TimeoutFailure,
} from '@temporalio/workflow'
import type { Referral } from '../activities/types.js'
import { IN_PASSING } from './activity-options.js'
import { Queue } from './queue.js'

/** Local activities' results reach Temporal all in one message, which may have 4 MB. */
const LOCAL_CALLS_PER_TASK = 200
/** Work is counted in steps of an expression. This many take about a tenth of the time that a workflow task has. */
export const COST_PER_TASK = 1_000_000
/** How long a referred call waits to be taken up, at first and at most. The workers that it was meant for may be gone. */
const FIRST_REFERRAL_MS = 5000
const LONGEST_REFERRAL_MS = 300_000

/**
 * Where an activity runs: on the task queue, or as a local activity in the workflow's own worker, which costs
 * Temporal next to nothing. `in passing` tries that once, and leaves retries to the queue, where they hold nothing up.
 */
export type Placement = 'queue' | 'local' | 'in passing'

/** The failure with which an activity meant to end, rather than be tried again. */
export function finalFailureOf(error: unknown): ApplicationFailure | undefined {
  const cause = error instanceof ActivityFailure ? error.cause : error
  return cause instanceof ApplicationFailure && cause.nonRetryable ? cause : undefined
}

function wasNotTakenUp(error: unknown): boolean {
  const cause = error instanceof ActivityFailure ? error.cause : undefined
  return cause instanceof TimeoutFailure && cause.timeoutType === 'SCHEDULE_TO_START'
}

/** Starts activities, and keeps count of the work that the present workflow task has done. */
export class Launcher {
  totalCost = 0
  /** A reply from the queue always comes in a later workflow task than its call, and so starts a new count. */
  private spent = { cost: 0, localCalls: 0 }

  /** Work in the workflow waits here until the workflow task has time for it. A flush starts a new task. */
  readonly paced = new Queue(() => !this.exhausted)

  get exhausted(): boolean {
    return this.spent.cost > COST_PER_TASK
  }

  spend(cost: number): void {
    this.spent.cost += cost
    this.totalCost += cost
  }

  /** Follows the call to whichever workers it is referred to. */
  async launch<Reply>(placement: Placement, name: string, input: unknown[], options: ActivityOptions): Promise<Reply> {
    let referral: Referral | undefined
    for (let waitMs = FIRST_REFERRAL_MS; ; ) {
      const route = referral?.taskQueue ? { taskQueue: referral.taskQueue, scheduleToStartTimeout: waitMs } : {}
      try {
        return await this.start<Reply>(referral ? 'queue' : placement, name, input, { ...options, ...route })
      } catch (error) {
        const failure = finalFailureOf(error)
        referral = failure?.type === 'Referred' ? (failure.details?.[0] as Referral) : undefined
        if (wasNotTakenUp(error)) waitMs = Math.min(2 * waitMs, LONGEST_REFERRAL_MS)
        else if (referral === undefined) throw error
      }
    }
  }

  private async start<Reply>(
    placement: Placement,
    name: string,
    input: unknown[],
    options: ActivityOptions,
  ): Promise<Reply> {
    if (placement !== 'queue' && !this.exhausted && this.spent.localCalls++ < LOCAL_CALLS_PER_TASK) {
      if (placement === 'local') return scheduleLocalActivity(name, input, options)
      try {
        return await scheduleLocalActivity(name, input, { ...IN_PASSING, summary: options.summary })
      } catch (error) {
        if (finalFailureOf(error) !== undefined || isCancellation(error)) throw error
      }
    }
    const { spent } = this
    const reply = await scheduleActivity<Reply>(name, input, options)
    if (spent === this.spent) this.spent = { cost: 0, localCalls: 0 }
    return reply
  }
}
