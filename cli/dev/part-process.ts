import { type ChildProcess, fork } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { SetupError } from '../../config/error.js'
import { PACKAGE_ROOT } from '../../config/package-root.js'
import { LONGEST_TIMER_MS } from '../../core/values/duration.js'
import type { StackContext } from '../stack/context.js'
import type { ConfigFacts, PartName, PartReport, PartSetup } from './part-protocol.js'

const BELAY = fileURLToPath(new URL('bin/belay.js', PACKAGE_ROOT))
const STOP_GRACE_MS = 20_000

export const LABELS: Record<PartName, string> = { worker: 'worker', api: 'API' }

/** One child process that runs the worker or the API. It loads its code and the config, then waits for `start`. */
export class PartProcess {
  /** Resolves with how it ended. */
  readonly ended: Promise<string>
  private readonly child: ChildProcess
  private readonly reports: PartReport[] = []
  private stopped?: Promise<void>

  constructor(
    private readonly name: PartName,
    private readonly context: Pick<StackContext, 'env' | 'home' | 'report' | 'signal'>,
  ) {
    const { env, home } = context
    this.child = fork(BELAY, ['dev-part', name], {
      // Tools find the data folder through the variable, wherever they change to.
      env: { ...env, BELAY_HOME: home },
      execArgv: [],
      // In a process group of its own, so that Ctrl-C reaches only the parent, which stops things in order.
      detached: true,
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    })
    this.child.on('message', (report: PartReport) => this.reports.push(report))
    this.ended = new Promise((resolve) => {
      // Unlike `exit`, this comes after the child's last message.
      this.child.once('close', (code, signal) => resolve(signal ?? `exit code ${code}`))
      this.child.on('error', (error) => resolve(error.message))
    })
  }

  async loaded(): Promise<ConfigFacts> {
    return (await this.reported('loaded')).facts
  }

  async start(setup: PartSetup): Promise<void> {
    await this.loaded()
    this.child.send(setup, () => {})
    await this.reported('ready')
  }

  /** A second SIGTERM would end it at once, so only the first request sends one. */
  stop(): Promise<void> {
    this.stopped ??= this.terminate()
    return this.stopped
  }

  private async terminate(): Promise<void> {
    const killIn = (ms: number): NodeJS.Timeout =>
      setTimeout(() => this.child.kill('SIGKILL'), Math.min(ms + STOP_GRACE_MS, LONGEST_TIMER_MS))
    let timer = killIn(0)
    this.child.on('message', (report: PartReport) => {
      if (report.type !== 'finishing') return
      const ms = Math.max(...report.effects.map(({ leftMs }) => leftMs))
      clearTimeout(timer)
      timer = killIn(ms)
      const tools = [...new Set(report.effects.map(({ tool }) => tool))].join(', ')
      const wayOut = this.context.signal.aborted ? ' Ctrl-C again stops now, and leaves the outcome unknown.' : ''
      this.context.report(`Waiting up to ${Math.ceil(ms / 1000)} s for ${tools} to finish.${wayOut}`)
    })
    this.child.kill('SIGTERM')
    await this.ended
    clearTimeout(timer)
  }

  private async reported<Type extends PartReport['type']>(type: Type): Promise<PartReport & { type: Type }> {
    for (let cause: unknown; ; ) {
      const wanted = this.reports.find((report): report is PartReport & { type: Type } => report.type === type)
      if (wanted !== undefined) return wanted
      const failed = this.reports.find((report) => report.type === 'failed')
      if (failed !== undefined) throw new SetupError(failed.message)
      if (typeof cause === 'string') throw new SetupError(`The ${LABELS[this.name]} could not start (${cause}).`)
      cause = await Promise.race([
        this.ended,
        new Promise<void>((resolve) => this.child.once('message', () => resolve())),
      ])
    }
  }
}
