// Makes a call that has been cleared to run, and stores what came of it.

import { NO_TOKENS } from '../../core/contract/model.js'
import type { EventData } from '../../core/engine/log.js'
import type { JsonObject } from '../../core/values/json.js'
import { abridge } from '../../core/values/text.js'
import { Refusal } from '../../harness/refusal.js'
import { setPending, withdrawOutcomeQuestion } from '../../store/callbacks.js'
import { saveCheckpoint } from '../../store/checkpoints.js'
import { recordError } from '../../store/effects.js'
import { abandon, release } from '../../store/journal.js'
import { settle } from '../../store/ledger.js'
import type { Ahead, RunTransaction, RunWork } from '../../store/run-transaction.js'
import { persist, takenOver, tryAgain } from '../enter.js'
import { fault, safeMessageOf } from '../faults.js'
import type { Services } from '../services.js'
import type { Fault, ToolDone } from '../types.js'
import type { Clearance } from './admit.js'
import { argumentsFor, parseArgs } from './arguments.js'
import { type Invocation, invokeInTime, type Try } from './invoke.js'
import { asTakenEffect, type Offer, offerResult, ranWith, storeFault, storeResult } from './record.js'
import type { Screened } from './screen.js'
import { isRetryable, leavesOutcomeUnknown, provesNothingHappened } from './thrown.js'
import { deadlineOf, START_WITHIN_MS, STILL_RUNNING } from './timing.js'

const ERROR_LENGTH = 8000
const PENDING_FOR_MS = 24 * 3_600_000

/** The outcome is not known, or not yet. `stray` says that the tool is still running here, in spite of its signal. */
export type Unknown = { status: 'unknown'; stray: boolean }

class Execution {
  private startedAt = Date.now()

  constructor(
    private readonly services: Services,
    private readonly call: Screened,
    private readonly clearance: Clearance,
  ) {}

  private get safeToRepeat(): boolean {
    return !this.call.isEffect || this.call.tool.spec.idempotent
  }

  private get editedArgs(): JsonObject | undefined {
    return this.clearance.edited ? this.clearance.args : undefined
  }

  async run(cancellation: AbortSignal): Promise<ToolDone | Fault | Unknown> {
    const { services, call, clearance } = this
    const parsed = await (call.prepared ? parseArgs(call.tool, call.request.args) : argumentsFor(call.tool, clearance))
    if ('status' in parsed) return this.fail(parsed)

    // A worker that stalled after claiming must not start what another may by now have been told did not happen.
    const stalledMs = performance.now() - clearance.claimedAt
    if (call.isEffect && stalledMs > START_WITHIN_MS)
      return this.giveBack('The worker stalled before it could start the call.')
    return this.conclude(await invokeInTime(services, { ...call, args: clearance.args }, parsed.value, cancellation))
  }

  async conclude({ startedAt, invocation, result, stopped }: Try): Promise<ToolDone | Fault | Unknown> {
    this.startedAt = startedAt
    if (result === STILL_RUNNING) {
      if (this.call.isEffect) void this.keepLateResult(invocation)
      return this.cutOff(stopped?.reason, { counts: !stopped?.fromOutside, stray: true })
    }
    if (result.status === 'unstarted')
      return this.giveBack(`The call could not be started: ${safeMessageOf(this.services, result.error)}`)
    if (result.status === 'pending') return this.leavePending(result)
    if (result.status !== 'threw') return this.keep(result)
    if (stopped) return this.cutOff(stopped.reason, { counts: !stopped.fromOutside, stray: false })
    if (leavesOutcomeUnknown(result.error, this.safeToRepeat))
      return this.cutOff(result.error, { counts: true, stray: false })
    return this.threw(result.error)
  }

  private async leavePending({ pending, files }: Invocation & { status: 'pending' }): Promise<Unknown> {
    const { request, tool } = this.call
    const { claim, failures } = this.clearance
    const { timeoutMs = PENDING_FOR_MS, everyMs, state } = pending
    await this.store(true, async (transaction, audit) => {
      const now = transaction.now.getTime()
      const polling = everyMs !== undefined && tool.poll !== undefined ? { everyMs, pollAt: now + everyMs } : {}
      const waiting = {
        until: now + timeoutMs,
        ...polling,
        state,
        editedArgs: this.editedArgs,
        audit: { ...audit, durationMs: undefined },
      }
      if (request.workspace && files?.checkpoint)
        saveCheckpoint(transaction, request.workspace.id, request.site.key, files.checkpoint)
      if (await setPending(transaction.sql, claim, waiting, failures))
        transaction.emit('tool.pending', request.site.path, {
          tool: request.tool,
          step: claim.key,
          until: new Date(waiting.until).toISOString(),
        })
    })
    return { status: 'unknown', stray: false }
  }

  private async giveBack(reason: string): Promise<never> {
    await this.store(false, ({ sql }) => release(sql, this.clearance.claim, this.clearance.failures))
    throw tryAgain(reason)
  }

  private async keepLateResult(invocation: Try['invocation']): Promise<void> {
    const late = await invocation
    const isRefused = late.status === 'unusable' && late.reason !== 'workspace' && !this.safeToRepeat
    if (late.status !== 'returned' && !isRefused) return
    // The workspace has moved on in the meantime, so only the result is kept.
    await this.keep(late.status === 'returned' ? { ...late, files: undefined } : late).catch((err: unknown) =>
      this.services.log.error({ err, runId: this.call.run.id }, 'A late result could not be stored'),
    )
  }

  private keep(result: Exclude<Invocation, { status: 'threw' | 'pending' }>): Promise<ToolDone | Fault> {
    const { run, request, keys } = this.call
    if (result.status === 'unusable') {
      const problem = { ...this.faultOf(result.error), reason: result.reason }
      if (this.safeToRepeat) return this.fail(problem)
      const stored = { ...asTakenEffect(problem), editedArgs: this.editedArgs }
      return this.store(true, (transaction, audit) => storeFault(transaction, request, keys.result, stored, audit))
    }
    const { value, text, files, usedWorkspace } = result
    const { editedArgs } = this
    const kept = {
      key: keys.result,
      call: keys.call,
      value,
      text,
      files: files?.fingerprint,
      editedArgs,
      ranWith: ranWith(request, this.clearance.args),
      usedWorkspace,
    }
    return this.store(
      true,
      (transaction, audit, offer: Offer) => {
        if (offer.first && request.workspace && files?.checkpoint)
          saveCheckpoint(transaction, request.workspace.id, request.site.key, files.checkpoint)
        return storeResult(transaction, request, { ...kept, audit }, offer)
      },
      (sql) => offerResult({ sql, run }, request, kept),
    )
  }

  private async threw(error: unknown): Promise<ToolDone | Fault | Unknown> {
    const { call, clearance } = this
    const retryable = isRetryable(error, this.safeToRepeat)
    const problem = this.faultOf(error)
    // An idempotent call that may have got through keeps its claim, in case no later try settles it.
    if (retryable && call.isEffect && leavesOutcomeUnknown(error, false))
      return this.cutOff(error, { counts: true, stray: false })
    if (!retryable || clearance.failures + 1 >= call.request.attempts)
      return this.fail(problem, !this.safeToRepeat && !provesNothingHappened(error))
    await this.store(false, async (transaction, audit) => {
      await release(transaction.sql, clearance.claim, clearance.failures + 1)
      this.emitFailure(transaction, problem, audit)
    })
    throw tryAgain(problem.message)
  }

  /** `counts` is false when it was stopped from outside, which is not the tool's failure. */
  private async cutOff(
    error: unknown,
    { counts, stray }: { counts: boolean; stray: boolean },
  ): Promise<ToolDone | Fault | Unknown> {
    const { call, clearance } = this
    const failures = clearance.failures + Number(counts)
    const spent = failures >= call.request.attempts
    const problem = { ...this.faultOf(error), reason: 'cut_off' }
    if (!call.isEffect && spent) return this.fail(problem)

    await persist(this.services, call.run.id, async (transaction) => {
      await abandon(transaction.sql, clearance.claim, failures, stray)
      this.emitFailure(transaction, problem, { ...this.audit(), outcome: call.isEffect ? 'unknown' : undefined })
    })
    if (!counts || !call.isEffect || (call.tool.spec.idempotent && !spent)) throw tryAgain(problem.message)
    return { status: 'unknown', stray }
  }

  private fail(problem: Fault, mayHaveHappened: boolean = false): Promise<ToolDone | Fault> {
    const { request, keys } = this.call
    return this.store(false, async (transaction, audit) => {
      if (!(await release(transaction.sql, this.clearance.claim, 0))) throw takenOver()
      if (mayHaveHappened) recordError(transaction, keys.result, problem.message)
      return storeFault(transaction, request, keys.call, { ...problem, editedArgs: this.editedArgs }, audit)
    })
  }

  /** For an outcome that is known. A call that failed is not charged. */
  private store<T, Early = undefined>(
    charged: boolean,
    work: (transaction: RunTransaction, audit: EventData, early: Early) => Promise<T>,
    ahead?: Ahead<Early>,
  ): Promise<T> {
    const { call, clearance } = this
    const costUsd = charged ? (call.tool.spec.costUsd ?? 0) : 0
    const audit = { ...this.audit(), costUsd }
    const settleAll: RunWork<T, Early> = async (transaction, early) => {
      const [result] = await Promise.all([
        work(transaction, audit, early),
        clearance.reservation && settle(transaction, clearance.reservation, { usage: NO_TOKENS, costUsd }),
        call.isEffect && withdrawOutcomeQuestion(transaction, clearance.claim, call.keys.gate),
      ])
      return result
    }
    return persist(this.services, call.run.id, settleAll, ahead)
  }

  private emitFailure(transaction: RunTransaction, { message, reason }: Fault, audit: EventData): void {
    const { site, tool } = this.call.request
    transaction.emit('tool.failed', site.path, {
      tool,
      step: this.clearance.claim.key,
      error: message,
      reason,
      final: false,
      ...audit,
    })
  }

  private audit(): EventData {
    const { args, claim, audit } = this.clearance
    return { input: args, attempt: claim.number, durationMs: Date.now() - this.startedAt, ...audit }
  }

  private faultOf(error: unknown): Fault {
    const message = abridge(safeMessageOf(this.services, error), ERROR_LENGTH)
    return error instanceof Refusal
      ? fault('denied', message, 'refused')
      : fault('tool_failed', `${this.call.request.tool} failed: ${message}`)
  }
}

/** A read that began ahead of its claim. */
export type UnderWay = { outcome: Promise<Try>; stop(reason: unknown): void }

export function execute(
  services: Services,
  call: Screened,
  clearance: Clearance,
  underWay?: UnderWay,
): Promise<ToolDone | Fault | Unknown> {
  const execution = new Execution(services, call, clearance)
  const work = async (cancellation: AbortSignal): Promise<ToolDone | Fault | Unknown> => {
    if (underWay === undefined) return execution.run(cancellation)
    if (cancellation.aborted) underWay.stop(cancellation.reason)
    cancellation.addEventListener('abort', () => underWay.stop(cancellation.reason))
    return execution.conclude(await underWay.outcome)
  }
  const { name, timeoutMs } = call.tool.spec
  const effect = call.isEffect ? { runId: call.run.id, tool: name, leftMs: deadlineOf(timeoutMs) } : undefined
  return services.leases.hold(clearance.claim, work, effect)
}
