import { CancellationScope } from '@temporalio/workflow'
import type { Opening } from '../activities/types.js'
import type { Address, StepChange } from '../core/engine/log.js'
import type { Wait } from '../core/engine/site.js'
import type { Frame, RunState } from '../core/engine/state.js'
import { jsonCopy } from '../core/values/json.js'
import { type Dispatcher, never } from './dispatcher.js'
import type { Mailbox } from './mailbox.js'
import type { Tickets } from './tickets.js'

/** What a task needs of the run that it is part of. */
export interface Host {
  opening: Opening
  state: RunState
  dispatcher: Dispatcher
  mailbox: Mailbox
  tickets: Tickets
  append(event: StepChange & { step: Address }): void
  setWaits(step: Address, waits: Wait[]): void
}

/**
 * One execution of a step's code. It ends when the step has to wait, and a new task later goes on from the frame. So a
 * step writes to its frame whatever it must not do twice. Nothing that a stopped task awaits ever resolves.
 */
export class Task {
  stopped = false
  /** Its own copy of the step's frame, once the step is under way. */
  frame?: Frame
  readonly cancellation = new CancellationScope({ cancellable: true })
  /** An agent's calls run side by side in lanes. Other steps have one. */
  private movingLanes = 1
  private readonly parkedLanes: (() => void)[] = []
  private waits: Record<string, Wait> = {}

  constructor(
    readonly host: Host,
    readonly address: Address,
  ) {}

  append(event: StepChange): void {
    if (this.stopped) return
    this.host.append({ ...event, ...('frame' in event && jsonCopy({ frame: event.frame })), step: this.address })
  }

  /** Ends the task with this event. */
  end(event: StepChange): Promise<never> {
    if (!this.stopped) {
      this.stopped = true
      this.host.append({ ...event, step: this.address })
    }
    return never()
  }

  /** Rests the lane until the task is woken. Without `waits`, it waits for a step inside this one. */
  park(waits: Record<string, Wait> = {}): Promise<void> {
    if (this.stopped) return never()
    this.host.setWaits(this.address, Object.values(Object.assign(this.waits, waits)))
    return new Promise((resolve) => {
      this.parkedLanes.push(resolve)
      this.leaveLane()
    })
  }

  wake(): void {
    this.waits = {}
    this.movingLanes += this.parkedLanes.length
    for (const resume of this.parkedLanes.splice(0)) resume()
  }

  sideBySide<Lane, Result>(lanes: Lane[], work: (lane: Lane) => Promise<Result>): Promise<Result[]> {
    let unfinished = lanes.length
    this.movingLanes += Math.max(0, lanes.length - 1)
    // The last lane to finish goes on as the step's own.
    return Promise.all(lanes.map((lane) => work(lane).finally(() => --unfinished > 0 && this.leaveLane())))
  }

  private leaveLane(): void {
    if (--this.movingLanes === 0) void this.end({ type: 'waiting', waits: this.waits, frame: this.frame ?? {} })
  }
}
