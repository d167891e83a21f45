import type { ApprovalView as Approval, Decision } from '../core/contract/approval.js'
import type { Effect } from '../core/contract/effect.js'
import type { FileReference } from '../core/contract/file.js'
import type {
  Forecast,
  ForkRequest,
  RetryRequest,
  Run,
  RunEvent,
  RunRequest,
  RunSummary,
} from '../core/contract/run.js'
import type { FailureGroup, RunFilter } from '../core/contract/run-search.js'
import type { Page } from '../core/contract/values.js'
import type { Json, JsonObject } from '../core/values/json.js'
import { type EventOptions, followEvents } from './event-stream.js'
import type { TypedGraph } from './graph/builder.js'
import { GraphClient } from './graph-client.js'
import { HOLD_SECONDS, keyed, v1 } from './request-parts.js'
import type {
  ApprovalFilter,
  ApprovalQuery,
  Found,
  NestedNode,
  PageQuery,
  Readiness,
  RunQuery,
  SendOptions,
  SubmitOptions,
  TypedRun,
  WaitOptions,
} from './requests.js'
import { backOff, type CallOptions } from './transport.js'

/** An interface, so that tsc's message about a wrong input does not spell it out. */
interface Submission extends RunRequest {}

/** The part of `BelayClient` that runs jobs: runs, approvals and files. */
export class RunClient extends GraphClient {
  submit(request: Submission, options?: SendOptions): Promise<Run>
  /** Runs the server's graph of that name, which is taken to have the same types. */
  submit<Input, Output>(
    graph: TypedGraph<Input, Output>,
    input: NoInfer<Input>,
    options?: SubmitOptions,
  ): Promise<TypedRun<Output>>
  submit(first: RunRequest | TypedGraph, second?: unknown, options: SubmitOptions = {}): Promise<Run> {
    if (!('definition' in first)) return this.post(v1('runs'), first, keyed(second as SendOptions | undefined))
    const { signal, idempotencyKey, ...rest } = options
    return this.post(v1('runs'), { ...rest, graph: first.name, input: second }, keyed({ signal, idempotencyKey }))
  }

  getRun(id: string, options?: CallOptions): Promise<Run> {
    return this.get(v1('runs', id), undefined, options)
  }

  /** Newest first. */
  listRuns(query?: RunQuery, options?: CallOptions): Promise<Found<RunSummary>> {
    return this.get(v1('runs'), query, options)
  }

  /** The failed runs that match, grouped by their cause, largest first. */
  listFailures(query?: PageQuery & RunFilter, options?: CallOptions): Promise<Found<FailureGroup>> {
    return this.get(v1('failures'), query, options)
  }

  /** Outlasts restarts of the server. A failed run is returned, not thrown. Give it a `signal` to limit the wait. */
  wait(id: string, options?: WaitOptions): Promise<Run>
  /** Given the run in place of its id, it keeps the type of the output. */
  wait<Output>(run: TypedRun<Output>, options?: WaitOptions): Promise<TypedRun<Output>>
  async wait(
    given: string | { id: string },
    { until = 'waiting', signal, onDisconnect }: WaitOptions = {},
  ): Promise<Run> {
    const id = typeof given === 'string' ? given : given.id
    for (let polls = 0; ; ) {
      const run: Run = await this.http.longPoll(v1('runs', id), HOLD_SECONDS, { signal, onDisconnect })
      if (run.undoing && until === 'undone') {
        // The server does not hold its answer for a run that has ended.
        await backOff(polls++, signal)
        continue
      }
      if (run.status === 'succeeded' || run.status === 'failed' || run.status === 'cancelled') return run
      if (run.status !== 'waiting') continue
      if (until === 'waiting') return run
      // The server does not hold its answer for a run that is waiting, but its events go on to the end.
      for await (const _ of this.events(id, { signal, onDisconnect }));
    }
  }

  /** Each event once and in order, until the run has ended. It reconnects for as long as that takes. */
  events(id: string, options: EventOptions = {}): AsyncGenerator<RunEvent, void> {
    return followEvents(this.http, v1('runs', id, 'events'), options)
  }

  listEvents(
    id: string,
    query?: { after?: string | number; limit?: number },
    options?: CallOptions,
  ): Promise<Page<RunEvent>> {
    return this.get(v1('runs', id, 'events'), query, options)
  }

  /** The nodes inside maps and subgraphs. */
  listNodes(id: string, query?: PageQuery & { under?: string }, options?: CallOptions): Promise<Page<NestedNode>> {
    return this.get(v1('runs', id, 'nodes'), query, options)
  }

  getTranscript(id: string, query: PageQuery & { node: string }, options?: CallOptions): Promise<Page<JsonObject>> {
    return this.get(v1('runs', id, 'transcript'), query, options)
  }

  cancel(id: string, options?: CallOptions): Promise<Run> {
    return this.post(v1('runs', id, 'cancel'), undefined, options)
  }

  pause(id: string, options?: CallOptions): Promise<Run> {
    return this.post(v1('runs', id, 'pause'), undefined, options)
  }

  resume(id: string, options?: CallOptions): Promise<Run> {
    return this.post(v1('runs', id, 'resume'), undefined, options)
  }

  retry(id: string, request: RetryRequest = {}, options?: SendOptions): Promise<Run> {
    return this.post(v1('runs', id, 'retry'), request, keyed(options))
  }

  forecastRetry(id: string, options?: CallOptions): Promise<Forecast> {
    return this.post(v1('runs', id, 'retry'), {}, { ...options, query: { dryRun: true } })
  }

  fork(id: string, request: ForkRequest, options?: SendOptions): Promise<Run> {
    return this.post(v1('runs', id, 'fork'), request, keyed(options))
  }

  forecastFork(id: string, request: ForkRequest, options?: CallOptions): Promise<Forecast> {
    return this.post(v1('runs', id, 'fork'), request, { ...options, query: { dryRun: true } })
  }

  /** What the run has done to the world, oldest first. */
  listEffects(id: string, query?: PageQuery, options?: CallOptions): Promise<Page<Effect>> {
    return this.get(v1('runs', id, 'effects'), query, options)
  }

  /** Starts to undo the effects of a run that has ended. `wait(id, { until: 'undone' })` waits for that. */
  undo(id: string, options?: SendOptions): Promise<Run> {
    return this.post(v1('runs', id, 'undo'), undefined, keyed(options))
  }

  /** The effects that `undo` would take back, in that order. */
  forecastUndo(id: string, options?: CallOptions): Promise<{ data: Effect[] }> {
    return this.post(v1('runs', id, 'undo'), undefined, { ...options, query: { dryRun: true } })
  }

  /** Sends an event to a `wait` node. */
  signal(id: string, name: string, data?: Json, options?: SendOptions): Promise<Run> {
    return this.post(v1('runs', id, 'signals', name), data, keyed(options))
  }

  /** Steers an agent at its next turn. */
  sendMessage(id: string, message: { text: string; node?: string }, options?: SendOptions): Promise<Run> {
    return this.post(v1('runs', id, 'messages'), message, keyed(options))
  }

  /** By default oldest first, and with `decided` newest first. */
  listApprovals(query?: ApprovalQuery, options?: CallOptions): Promise<Page<Approval>> {
    return this.get(v1('approvals'), query, options)
  }

  async countApprovals(filter?: ApprovalFilter, options?: CallOptions): Promise<number> {
    return (await this.get<{ count: number }>(v1('approvals', 'count'), filter, options)).count
  }

  getApproval(id: string, options?: CallOptions): Promise<Approval> {
    return this.get(v1('approvals', id), undefined, options)
  }

  /** Sent only once: by the time of a second copy, another voter may have changed the arguments. */
  decide(approvalId: string, decision: Decision, options?: CallOptions): Promise<Approval> {
    return this.post(v1('approvals', approvalId, 'decision'), decision, { ...options, once: true })
  }

  /** A `File` brings its own name and type. */
  uploadFile(
    content: Blob | Uint8Array | string,
    { name, type, signal }: CallOptions & { name?: string; type?: string } = {},
  ): Promise<FileReference> {
    const body =
      content instanceof Blob ? content : new Blob([typeof content === 'string' ? content : new Uint8Array(content)])
    const query = { name: name ?? ('name' in body ? String(body.name) : undefined) }
    const headers = { 'content-type': type || body.type || 'application/octet-stream' }
    return this.post(v1('files'), undefined, { query, body, headers, signal })
  }

  downloadFile(id: string, options?: CallOptions): Promise<Blob> {
    return this.http.read({ path: v1('files', id), signal: options?.signal }, (response) => response.blob())
  }

  /** Says what is down, rather than throwing, when Belay is up but cannot make progress. */
  readiness(options?: CallOptions): Promise<Readiness> {
    return this.http.json({ path: '/readyz', accept: [503], signal: options?.signal })
  }
}
