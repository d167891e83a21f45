// Interceptors that only a test's workflow bundle has. They let its clock be moved, and tell when it is at rest.

import {
  CancellationScope,
  condition,
  defineQuery,
  defineSignal,
  scheduleLocalActivity,
  setHandler,
  sleep,
  type WorkflowInterceptors,
} from '@temporalio/workflow'

/** `calls` counts the workflow's activities in flight, and `dueAt` is when its next timer fires. */
type ClockState = { calls: number; skippedMs: number; dueAt: number | null }

export const clockQuery = defineQuery<ClockState>('testClock')
/** Carries all the time that has been skipped so far, so it may come twice. */
export const skippedSignal = defineSignal<[number]>('testSkipped')
export const SKIPPED_ACTIVITY = 'readSkippedTime'

export function interceptors(): WorkflowInterceptors {
  const timers = new Set<{ dueAt: number }>()
  let [calls, skippedMs] = [0, 0]
  const realNow = Date.now
  const now = (): number => realNow() + skippedMs
  const catchUp = (ms: number): void => {
    skippedMs = Math.max(skippedMs, ms)
  }
  const counted = <Input>(input: Input, next: (input: Input) => Promise<unknown>): Promise<unknown> => {
    calls++
    return next(input).finally(() => calls--)
  }

  return {
    inbound: [
      {
        async execute(input, next) {
          // Each workflow has globals of its own, but the objects in them are shared.
          globalThis.Date = Object.assign(Date.bind(undefined), {
            now,
            parse: Date.parse,
            UTC: Date.UTC,
          }) as typeof Date
          setHandler(skippedSignal, catchUp)
          setHandler(clockQuery, () => {
            const dueAt = timers.size === 0 ? null : Math.min(...[...timers].map((timer) => timer.dueAt))
            return { calls, skippedMs, dueAt }
          })
          const read = (): Promise<number> =>
            scheduleLocalActivity(SKIPPED_ACTIVITY, [], { startToCloseTimeout: '30s' })
          catchUp(await CancellationScope.nonCancellable(read))
          return next(input)
        },
      },
    ],
    outbound: [
      {
        scheduleActivity: counted,
        scheduleLocalActivity: counted,
        async startTimer(input, next) {
          const [timer, before, scope] = [{ dueAt: now() + input.durationMs }, skippedMs, new CancellationScope()]
          const hasSkipped = (): boolean => skippedMs !== before
          timers.add(timer)
          try {
            await scope.run(() => Promise.race([next(input), condition(hasSkipped)]))
          } finally {
            scope.cancel()
            timers.delete(timer)
          }
          if (hasSkipped() && now() < timer.dueAt) await sleep(timer.dueAt - now())
        },
      },
    ],
  }
}
