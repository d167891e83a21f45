import type { Logger } from 'pino'

const AFTER_FAILURE_MS = 1000

/** Background work that runs again and again, never twice at once. `round` says how long to rest after it. */
export class Poller {
  private timer: NodeJS.Timeout | undefined
  private running: Promise<void> | undefined
  private kicked = false
  private stopped = false
  private failing = false

  constructor(
    private readonly name: string,
    private readonly log: Logger,
    private readonly round: () => Promise<number>,
  ) {}

  /** Runs a round now, or straight after the one under way. */
  kick(): void {
    if (this.stopped) return
    this.kicked = true
    clearTimeout(this.timer)
    this.running ??= this.run()
  }

  async stop(): Promise<void> {
    this.stopped = true
    clearTimeout(this.timer)
    await this.running
  }

  private async run(): Promise<void> {
    let restMs = 0
    while (this.kicked && !this.stopped) {
      this.kicked = false
      restMs = await this.attempt()
    }
    this.running = undefined
    if (!this.stopped) this.timer = setTimeout(() => this.kick(), restMs)
  }

  private async attempt(): Promise<number> {
    try {
      const restMs = await this.round()
      this.failing = false
      return restMs
    } catch (err) {
      // An outage is logged once, not every second.
      if (!this.failing) this.log.warn({ err }, `The ${this.name} failed, and will keep trying`)
      this.failing = true
      return AFTER_FAILURE_MS
    }
  }
}
