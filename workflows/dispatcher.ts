import { type CancellationScope, condition } from '@temporalio/workflow'
import type { Activities, Envelope, Opening, PauseState, Ticket } from '../activities/types.js'
import { type Entry, type LogRecord, type Position, positionAfter, type Report } from '../core/engine/log.js'
import { weigh } from '../core/values/stored.js'
import { activityOptions } from './activity-options.js'
import { finalFailureOf, Launcher, type Placement } from './launcher.js'
import { Queue } from './queue.js'

/** Keeps one workflow task's commands well inside Temporal's limits on pending activities and message size. */
const MAX_IN_FLIGHT = 250
/** A local activity keeps its workflow task open, and Temporal fails a task during which 100 events come in. */
const BUSY_IN_FLIGHT = 20
/** A longer tail is stored once by itself, rather than travelling with each of many calls. */
const SHARED_TAIL_BYTES = 3000
const COST_OF_ENTRY = 500

export type CallName = Exclude<keyof Activities, 'begin'>
export type ArgsOf<Name extends CallName> =
  Parameters<Activities[Name]> extends [Envelope, ...infer Rest] ? Rest : never
export type ReplyOf<Name extends CallName> = { [Each in CallName]: Awaited<ReturnType<Activities[Each]>> }[Name]
/** With `waitsForStop`, a cancelled call still counts as in flight until its activity has ended. */
export type CallOptions = { label: string; attempts?: number; placement?: Placement; waitsForStop?: boolean }
type Request<Name extends CallName> = CallOptions & { activity: Name; args: ArgsOf<Name>; ticket?: Ticket }
type Sent<Name extends CallName> = { reply: ReplyOf<Name> }
type Caller = { stopped: boolean; cancellation?: CancellationScope }

export function never<T = never>(): Promise<T> {
  return new Promise(() => {})
}

/** The one door through which a workflow starts activities. Each takes along the entries that are not stored yet. */
export class Dispatcher {
  readonly launcher = new Launcher()
  readonly inFlight = new Set<{ caller: Caller }>()
  /** Set while the workflow lets its calls run out in order to continue as new. */
  draining = false
  /** Set when the run has ended or was reset: this pass over it is out of date. */
  diverted = false
  /** Set once a step has got further than it was when this execution began. */
  progressed = false
  pause: PauseState
  /** The log is stored up to `stored`, and on its way up to the length `sent`. */
  private stored: Position
  private sent: number
  private records: LogRecord[] = []
  /** While the tail is to be stored by itself, calls wait. */
  private flushing = false
  private readonly computations = new Queue(
    () => !this.draining && !this.diverted && this.inFlight.size < MAX_IN_FLIGHT,
  )
  private readonly calls = new Queue(() => this.computations.isFree() && !this.pause.paused && !this.wantsFlushFirst())

  constructor(
    private readonly opening: Opening,
    private readonly onPause: (paused: boolean) => void,
  ) {
    this.stored = opening.position
    this.sent = opening.position.length
    this.pause = opening.pause
  }

  get end(): Position {
    return this.records.at(-1) ?? this.stored
  }

  get wantsFlush(): boolean {
    return this.flushing || this.sent < this.end.length || this.launcher.exhausted
  }

  add(entry: Entry, reports: Report[]): void {
    this.records.push({ ...positionAfter(this.end, entry), entry, reports })
    this.launcher.spend(COST_OF_ENTRY * (1 + reports.length / 4) + weigh(entry, Infinity))
  }

  setPause(pause: PauseState): void {
    if (pause.version <= this.pause.version) return
    this.pause = pause
    this.onPause(pause.paused)
  }

  /** Starts the activity once nothing holds it. */
  async call<Name extends CallName>(caller: Caller, request: Request<Name>): Promise<ReplyOf<Name>> {
    const queue = request.activity === 'compute' ? this.computations : this.calls
    for (;;) {
      const sent = await queue.run(() => (caller.stopped ? never() : this.send(caller, request)))
      if (sent !== undefined) return sent.reply
    }
  }

  /** Like `call`, for the tail's own sake: it is never held, and holds everything else. */
  async flush<Name extends CallName>(activity: Name, label: string, ...args: ArgsOf<Name>): Promise<ReplyOf<Name>> {
    this.flushing = true
    const placement = this.inFlight.size < BUSY_IN_FLIGHT ? 'in passing' : 'queue'
    const sent = await this.send({ stopped: false }, { activity, args, label, placement })
    this.flushing = false
    return sent === undefined ? never() : sent.reply
  }

  /** Resolves when the calls of stopped steps have ended. None of them can start anything after that. */
  untilStopped(): Promise<void> {
    return condition(() => ![...this.inFlight].some(({ caller }) => caller.stopped))
  }

  private wantsFlushFirst(): boolean {
    this.flushing ||= this.sent > this.stored.length && weigh(this.records, SHARED_TAIL_BYTES) > SHARED_TAIL_BYTES
    return this.flushing || this.launcher.exhausted
  }

  /** Undefined if the activity found the run paused. */
  private async send<Name extends CallName>(caller: Caller, request: Request<Name>): Promise<Sent<Name> | undefined> {
    const { activity, args, label, attempts, placement = 'queue', waitsForStop } = request
    const { runId, execution, pass, heartbeatTimeoutMs } = this.opening
    const options = activityOptions(label, heartbeatTimeoutMs, attempts)
    if (waitsForStop) options.cancellationType = 'WAIT_CANCELLATION_COMPLETED'
    const records = activity === 'compute' ? [] : [...this.records]
    const { length, hash } = records.at(-1) ?? this.stored
    const input = [{ runId, execution, pass, tail: { after: this.stored, records }, ...request.ticket }, ...args]
    const launch = (): Promise<ReplyOf<Name>> => this.launcher.launch(placement, activity, input, options)
    const flight = { caller }
    this.inFlight.add(flight)
    this.sent = Math.max(this.sent, length)
    this.launcher.spend(COST_OF_ENTRY + weigh(input, Infinity) / 4)
    let reply: ReplyOf<Name>
    try {
      reply = await (caller.cancellation?.run(launch) ?? launch())
    } catch (error) {
      const { type, details } = finalFailureOf(error) ?? {}
      // A call that failed for good has stored the tail, and has its reply in the failure.
      reply = details?.[0] as ReplyOf<Name>
      if (type === 'Paused' || reply === undefined) {
        this.sent = this.stored.length
        if (type === 'Paused') return void this.setPause(details?.[0] as PauseState)
        this.diverted ||= type === 'Reset' || type === 'RunEnded'
        if (this.diverted || caller.stopped) return never()
        throw error
      }
    } finally {
      this.inFlight.delete(flight)
    }
    if (length > this.stored.length) {
      this.records.splice(0, length - this.stored.length)
      this.stored = { length, hash }
    }
    return caller.stopped ? never() : { reply }
  }
}
