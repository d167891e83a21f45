import { type ChildProcess, fork } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { SetupError } from '../../config/error.js'
import { aborted } from '../shutdown.js'
import type { StackContext } from './context.js'
import type { PartName, PartOrder } from './part-protocol.js'

const BELAY = fileURLToPath(new URL('../../../bin/belay.js', import.meta.url))
const STOP_GRACE_MS = 20_000
const FIRST_RESTART_MS = 250
const SLOWEST_RESTART_MS = 30_000

type Child = { process: ChildProcess; ended: Promise<string> }

/** The worker or the API in a child process, which is started again whenever it ends after having been ready. */
export class Part {
  private child: Child
  private readonly stopping = new AbortController()

  constructor(
    private readonly name: PartName,
    private readonly context: StackContext,
  ) {
    this.child = this.fork()
  }

  async start(order: PartOrder): Promise<void> {
    const ready = await Promise.race([this.order(order), aborted(this.context.signal)])
    this.context.signal.throwIfAborted()
    if (!ready) throw new SetupError(`The ${this.label} could not start (${await this.child.ended}).`)
    void this.supervise(order)
  }

  async stop(): Promise<void> {
    this.stopping.abort()
    const { process, ended } = this.child
    const timer = setTimeout(() => process.kill('SIGKILL'), STOP_GRACE_MS)
    process.kill('SIGTERM')
    await ended
    clearTimeout(timer)
  }

  private get label(): string {
    return this.name === 'api' ? 'API' : 'worker'
  }

  private async supervise(order: PartOrder): Promise<void> {
    const { signal } = this.stopping
    let delay = FIRST_RESTART_MS
    while (!signal.aborted) {
      const since = Date.now()
      const cause = await this.child.ended
      if (signal.aborted || this.context.signal.aborted) return
      if (Date.now() - since > SLOWEST_RESTART_MS) delay = FIRST_RESTART_MS
      this.context.report(`The ${this.label} ended (${cause}). Starting it again…`)
      await sleep(delay)
      if (signal.aborted) return
      delay = Math.min(delay * 2, SLOWEST_RESTART_MS)
      this.child = this.fork()
      if (await this.order(order)) this.context.report(`The ${this.label} is running again.`)
    }
  }

  /** Resolves with whether the child became ready. */
  private order(order: PartOrder): Promise<boolean> {
    const { process, ended } = this.child
    const ready = new Promise<boolean>((resolve) => process.once('message', () => resolve(true)))
    process.send(order, () => {})
    return Promise.race([ready, ended.then(() => false)])
  }

  private fork(): Child {
    const process = fork(BELAY, ['dev-part', this.name], {
      // Tools find the data folder through the variable, wherever they change to.
      env: { ...this.context.env, BELAY_HOME: this.context.home },
      execArgv: [],
      // In a process group of its own, so that Ctrl-C reaches only the parent, which stops things in order.
      detached: true,
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    })
    const ended = new Promise<string>((resolve) => {
      process.once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`))
      process.on('error', (error) => resolve(error.message))
    })
    return { process, ended }
  }
}
