import { AsyncResource } from 'node:async_hooks'
import { cancellationDetails, cancellationSignal } from '@temporalio/activity'
import type { Sql } from '../store/database.js'
import { type Claim, renewLeases } from '../store/journal.js'

const RENEWALS_PER_LEASE = 4
/** A renewal is also how a call learns that its run has ended, which a long lease must not put off. */
const LONGEST_BETWEEN_RENEWALS_MS = 1250

/** `leftMs` is how long it can still be at work. */
export type EffectInFlight = { runId: string; tool: string; leftMs: number }
type HeldClaim = { controller: AbortController; effect?: EffectInFlight; since: number }

/** Keeps this worker's claims alive, all in one statement, and stops the calls of runs that have ended. */
export class Leases {
  /** Set once the worker has been told to stop. It then starts no effect. */
  stopping = false
  private readonly claims = new Map<Claim, HeldClaim>()
  private readonly timer: NodeJS.Timeout
  private renewing = false

  /** `sql` should be a connection of its own, so that a busy pool does not make live calls look dead. */
  constructor(
    private readonly sql: Sql,
    readonly leaseMs: number,
    private readonly onError: (error: unknown) => void,
  ) {
    const everyMs = Math.min(leaseMs / RENEWALS_PER_LEASE, LONGEST_BETWEEN_RENEWALS_MS)
    this.timer = setInterval(() => void this.renew(), everyMs).unref()
  }

  /**
   * Holds the claim while `work` runs in the current activity. `signal` aborts when the call is no longer wanted.
   * It does not when Temporal has merely lost track of the activity, as after a reset or a missed heartbeat:
   * the call then finishes, and its successor finds the result in the journal. Nor does a worker that stops abort an
   * `effect`, as a person would then have to say what became of it.
   */
  async hold<T>(claim: Claim, work: (signal: AbortSignal) => Promise<T>, effect?: EffectInFlight): Promise<T> {
    const controller = new AbortController()
    const cancellation = cancellationSignal()
    const onCancel = AsyncResource.bind((): void => {
      const { notFound, timedOut, workerShutdown } = cancellationDetails() ?? {}
      if (!notFound && !timedOut && !(workerShutdown && effect)) controller.abort(new Error('The call was cancelled.'))
    })
    if (cancellation.aborted) onCancel()
    cancellation.addEventListener('abort', onCancel)
    this.claims.set(claim, { controller, effect, since: Date.now() })
    try {
      return await work(controller.signal)
    } finally {
      this.claims.delete(claim)
      cancellation.removeEventListener('abort', onCancel)
    }
  }

  /** Also reaches the calls that Temporal has lost track of, which its own shutdown cannot. */
  abortAllButEffects(): void {
    for (const { controller, effect } of this.claims.values())
      if (effect === undefined) controller.abort(new Error('The worker is stopping.'))
  }

  effectsInFlight(): EffectInFlight[] {
    return [...this.claims.values()].flatMap(({ effect, since }) =>
      effect ? [{ ...effect, leftMs: Math.max(0, since + effect.leftMs - Date.now()) }] : [],
    )
  }

  close(): void {
    clearInterval(this.timer)
  }

  private async renew(): Promise<void> {
    if (this.renewing || this.claims.size === 0) return
    this.renewing = true
    try {
      const unwanted = new Set(await renewLeases(this.sql, [...this.claims.keys()], this.leaseMs))
      for (const [{ key }, { controller }] of this.claims)
        if (unwanted.has(key)) controller.abort(new Error('The run has ended.'))
    } catch (error) {
      this.onError(error)
    } finally {
      this.renewing = false
    }
  }
}
