import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../core/errors/thrown.js'
import type { StackContext } from '../stack/context.js'
import { LABELS, PartProcess } from './part-process.js'
import type { PartName, PartSetup } from './part-protocol.js'

const FIRST_RESTART_MS = 250
const SLOWEST_RESTART_MS = 30_000

/** Keeps the worker or the API of `belay dev` running: its process is started again whenever it ends unasked. */
export class Part {
  private readonly alive = new Set<PartProcess>()
  private supervision = new AbortController()
  private stopped = false

  constructor(
    private readonly name: PartName,
    private readonly context: StackContext,
  ) {}

  /** The new process is not restarted if it ends, until it has been given to `promote`. */
  spawn(): PartProcess {
    if (this.stopped) throw new Error('Belay is stopping.')
    const process = new PartProcess(this.name, this.context)
    this.alive.add(process)
    void process.ended.then(() => this.alive.delete(process))
    return process
  }

  /** Makes this the process that is kept running, and stops all the others. */
  async promote(process: PartProcess, setup: PartSetup): Promise<void> {
    this.supervision.abort()
    this.supervision = new AbortController()
    if (!this.stopped) void this.supervise(process, setup, this.supervision.signal)
    await Promise.all([...this.alive].filter((other) => other !== process).map((other) => other.stop()))
  }

  async stop(): Promise<void> {
    this.stopped = true
    this.supervision.abort()
    await Promise.all([...this.alive].map((process) => process.stop()))
  }

  private async supervise(first: PartProcess, setup: PartSetup, replaced: AbortSignal): Promise<void> {
    const { report, signal } = this.context
    const label = LABELS[this.name]
    let delay = FIRST_RESTART_MS
    for (let process = first; ; ) {
      const since = Date.now()
      const cause = await process.ended
      if (replaced.aborted || signal.aborted) return
      if (Date.now() - since > SLOWEST_RESTART_MS) delay = FIRST_RESTART_MS
      report(`The ${label} ended (${cause}). Starting it again…`)
      await sleep(delay)
      if (replaced.aborted) return
      delay = Math.min(delay * 2, SLOWEST_RESTART_MS)
      process = this.spawn()
      const outcome = await process.start(setup).then(() => `The ${label} is running again.`, messageOf)
      if (!replaced.aborted) report(outcome)
    }
  }
}
