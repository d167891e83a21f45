// Runs in browsers too: it needs only fetch, and nothing of Node.js.

import type { Backtest, BacktestRequest } from '../core/contract/backtest.js'
import type { BulkRetry, BulkRetryRequest } from '../core/contract/bulk-retry.js'
import type { Dependencies } from '../core/contract/dependencies.js'
import type {
  Eval,
  EvalCase,
  EvalComparison,
  EvalRequest,
  EvalSummary,
  RerunRequest,
  Trial,
} from '../core/contract/eval.js'
import type { Identity } from '../core/contract/identity.js'
import type { Lesson, LessonEdit, LessonRequest, LessonStatus } from '../core/contract/lesson.js'
import type { ModelCallDetail, ModelCallPage } from '../core/contract/model-call.js'
import type { Schedule } from '../core/contract/schedule.js'
import type { GraphStats, StatsQuery } from '../core/contract/stats.js'
import type { Tenant } from '../core/contract/tenant.js'
import type { Thread, ThreadMessage } from '../core/contract/thread.js'
import type { Delivery, DeliveryStatus, Trigger } from '../core/contract/trigger.js'
import type { Page } from '../core/contract/values.js'
import type { Delegation } from './delegation.js'
import { conditional, keyed, v1 } from './request-parts.js'
import type { ChangeOptions, PageQuery, ScheduleDefinition, SendOptions } from './requests.js'
import { RunClient } from './run-client.js'
import type { Call, CallOptions, ReconnectOptions } from './transport.js'

export type { Delegation } from './delegation.js'
export { BelayError } from './error.js'
export type { EventOptions } from './event-stream.js'
export type * from './requests.js'
export type { CallOptions, ClientOptions, ReconnectOptions } from './transport.js'

const PROGRESS_SECONDS = 2

export type RetryFilter = Omit<BulkRetryRequest, 'after' | 'limit'>
export type RetryReport = Omit<BulkRetry, 'next'>
export type BulkRetryOptions = CallOptions & { onProgress?: (soFar: RetryReport) => void }

/** Whose threads are meant, if not the caller's own. */
export type ThreadQuery = { owner?: string }

/** Every item of a list, such as `allPages((after) => client.listRuns({ after }))`. */
export async function* allPages<Item>(read: (after?: string) => Promise<Page<Item>>): AsyncGenerator<Item, void> {
  for (let page = await read(); ; page = await read(page.next)) {
    yield* page.data
    if (page.next === null) return
  }
}

export class BelayClient extends RunClient {
  /** A client whose every request is made for this person or tenant. The key needs the role `delegate`. */
  actingFor(delegation: Delegation): BelayClient {
    return new BelayClient(this.http.optionsFor(delegation))
  }

  /** Every try of the run's model calls, oldest first, with its reply and what was new in its request. */
  listModelCalls(id: string, query?: PageQuery & { node?: string }, options?: CallOptions): Promise<ModelCallPage> {
    return this.get(v1('runs', id, 'model-calls'), query, options)
  }

  /** With its whole request. */
  getModelCall(id: string, callId: string, options?: CallOptions): Promise<ModelCallDetail> {
    return this.get(v1('runs', id, 'model-calls', callId), undefined, options)
  }

  /** The request's body, byte for byte, with the content of its files. */
  getModelCallBody(id: string, callId: string, options?: CallOptions): Promise<string> {
    const path = v1('runs', id, 'model-calls', callId, 'body')
    return this.http.read({ path, signal: options?.signal }, (response) => response.text())
  }

  /** Retries every failed run that matches. With the same `failedBefore`, a second call retries none of them again. */
  retryAll(filter: RetryFilter, options?: BulkRetryOptions): Promise<RetryReport> {
    return this.retryPages(filter, { ...options, dryRun: false })
  }

  forecastRetryAll(filter: RetryFilter, options?: BulkRetryOptions): Promise<RetryReport> {
    return this.retryPages(filter, { ...options, dryRun: true })
  }

  /** The one with the latest run first. */
  listThreads(query?: PageQuery & ThreadQuery & { graph?: string }, options?: CallOptions): Promise<Page<Thread>> {
    return this.get(v1('threads'), query, options)
  }

  /** Oldest first. `limit` counts runs, each of which has a message and its reply. */
  listMessages(thread: string, query?: PageQuery & ThreadQuery, options?: CallOptions): Promise<Page<ThreadMessage>> {
    return this.get(v1('threads', thread, 'messages'), query, options)
  }

  /** Its runs stay for the audit, unless an admin says `erase`. */
  deleteThread(thread: string, query?: ThreadQuery & { erase?: boolean }, options?: CallOptions): Promise<void> {
    return this.delete(v1('threads', thread), options, query)
  }

  /** A tenant's limits, and what it has used of them. */
  getTenant(name: string, options?: CallOptions): Promise<Tenant> {
    return this.get(v1('tenants', name), undefined, options)
  }

  /** The tools and models that unfinished runs may still call. The key needs the role `admin`. */
  getDependencies(options?: CallOptions): Promise<Dependencies> {
    return this.get(v1('dependencies'), undefined, options)
  }

  getStats(graph: string, query?: StatsQuery, options?: CallOptions): Promise<GraphStats> {
    return this.get(v1('graphs', graph, 'stats'), query, options)
  }

  /** Says which past calls a rule would have stopped, and changes nothing. */
  tryRule(request: BacktestRequest, options?: CallOptions): Promise<Backtest> {
    return this.post(v1('rules', 'try'), request, options)
  }

  startEval(request: EvalRequest, options?: SendOptions): Promise<Eval> {
    return this.post(v1('evals'), request, keyed(options))
  }

  /** Starts an eval with the cases and settings of an earlier one, by default on the live version. */
  rerunEval(id: string, changes: RerunRequest = {}, options?: SendOptions): Promise<Eval> {
    return this.post(v1('evals', id, 'rerun'), changes, keyed(options))
  }

  getEval(id: string, options?: CallOptions): Promise<Eval> {
    return this.get(v1('evals', id), undefined, options)
  }

  /** Returns once it has ended, and outlasts restarts of the server. */
  async waitForEval(
    id: string,
    options: ReconnectOptions & { onProgress?: (soFar: Eval) => void } = {},
  ): Promise<Eval> {
    for (;;) {
      const soFar: Eval = await this.http.longPoll(v1('evals', id), PROGRESS_SECONDS, options)
      if (soFar.endedAt !== null) return soFar
      options.onProgress?.(soFar)
    }
  }

  listEvals(query?: PageQuery & { graph?: string }, options?: CallOptions): Promise<Page<EvalSummary>> {
    return this.get(v1('evals'), query, options)
  }

  listTrials(id: string, query?: PageQuery, options?: CallOptions): Promise<Page<Trial>> {
    return this.get(v1('evals', id, 'trials'), query, options)
  }

  compareEvals(id: string, baselineId: string, options?: CallOptions): Promise<EvalComparison> {
    return this.get(v1('evals', id, 'compare', baselineId), undefined, options)
  }

  cancelEval(id: string, options?: CallOptions): Promise<Eval> {
    return this.post(v1('evals', id, 'cancel'), undefined, options)
  }

  /** A past run as a case for an eval. */
  getCase(runId: string, options?: CallOptions): Promise<EvalCase> {
    return this.get(v1('runs', runId, 'case'), undefined, options)
  }

  listLessons(
    query?: PageQuery & { graph?: string; status?: LessonStatus },
    options?: CallOptions,
  ): Promise<Page<Lesson>> {
    return this.get(v1('lessons'), query, options)
  }

  getLesson(id: string, options?: CallOptions): Promise<Lesson> {
    return this.get(v1('lessons', id), undefined, options)
  }

  proposeLesson(request: LessonRequest, options?: SendOptions): Promise<Lesson> {
    return this.post(v1('lessons'), request, keyed(options))
  }

  acceptLesson(id: string, edit?: LessonEdit, options?: ChangeOptions<string>): Promise<Lesson> {
    return this.decideLesson(id, 'accept', edit, options)
  }

  retireLesson(id: string, options?: ChangeOptions<string>): Promise<Lesson> {
    return this.decideLesson(id, 'retire', undefined, options)
  }

  saveSchedule(name: string, schedule: ScheduleDefinition, options?: CallOptions): Promise<Schedule> {
    return this.http.json({ method: 'PUT', path: v1('schedules', name), json: schedule, signal: options?.signal })
  }

  getSchedule(name: string, options?: CallOptions): Promise<Schedule> {
    return this.get(v1('schedules', name), undefined, options)
  }

  listSchedules(query?: PageQuery, options?: CallOptions): Promise<Page<Schedule>> {
    return this.get(v1('schedules'), query, options)
  }

  deleteSchedule(name: string, options?: CallOptions): Promise<void> {
    return this.delete(v1('schedules', name), options)
  }

  listTriggers(options?: CallOptions): Promise<Page<Trigger>> {
    return this.get(v1('triggers'), undefined, options)
  }

  /** What a trigger has been sent, and what came of it. The latest to arrive is first. */
  listDeliveries(
    trigger: string,
    query?: PageQuery & { status?: DeliveryStatus },
    options?: CallOptions,
  ): Promise<Page<Delivery>> {
    return this.get(v1('triggers', trigger, 'deliveries'), query, options)
  }

  /** Only a run that has ended, and for good. */
  deleteRun(id: string, options?: CallOptions): Promise<void> {
    return this.delete(v1('runs', id), options)
  }

  deleteFile(id: string, options?: CallOptions): Promise<void> {
    return this.delete(v1('files', id), options)
  }

  /** The caller's name and roles, and what confines them. */
  whoAmI(options?: CallOptions): Promise<Identity> {
    return this.get(v1('me'), undefined, options)
  }

  /** A bulk retry from its first page to its last. */
  private async retryPages(
    filter: RetryFilter,
    { dryRun, signal, onProgress }: BulkRetryOptions & { dryRun: boolean },
  ): Promise<RetryReport> {
    const send = (json: BulkRetryRequest, dryRun: boolean): Promise<BulkRetry> =>
      this.http.json({ method: 'POST', path: v1('runs', 'retry'), query: { dryRun }, json, signal })
    // One cut-off, by the server's clock, is what makes every page safe to send again.
    const failedBefore = filter.failedBefore ?? (await send({ ...filter, limit: 1 }, true)).failedBefore
    const report: RetryReport = { failedBefore, retried: [], skipped: [] }
    for (let after: string | undefined; ; ) {
      const { retried, skipped, next } = await send({ ...filter, failedBefore, after }, dryRun)
      report.retried.push(...retried)
      report.skipped.push(...skipped)
      if (next === null) return report
      onProgress?.(report)
      after = next
    }
  }

  /** With `ifRevision` it is sent only once, as a second copy would take the first for someone else's change. */
  private decideLesson(id: string, verb: string, edit?: LessonEdit, options?: ChangeOptions<string>): Promise<Lesson> {
    return this.post(v1('lessons', id, verb), edit, {
      ...conditional(options),
      once: options?.ifRevision !== undefined,
    })
  }

  /** Sent only once, as a second copy would report that nothing was there. */
  private delete(path: string, options?: CallOptions, query?: Call['query']): Promise<void> {
    return this.http.json({ method: 'DELETE', path, query, once: true, signal: options?.signal })
  }
}
