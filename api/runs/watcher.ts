import type { Sql } from '../../store/database.js'
import { type RunProgress, readProgress } from '../../store/run-views.js'

const POLL_MS = 25

type Watch = {
  runId: string
  wanted(progress: RunProgress): boolean
  textAfter?: number
  end(progress?: RunProgress): void
}

/**
 * Tells requests when their run has moved. It asks for all watched runs in one query, and not at all when there are
 * none. NOTIFY would make every step of every run pay for it, as Postgres commits notifying transactions one by one.
 */
export class Watcher {
  private readonly watches = new Set<Watch>()
  private polling = false
  closed = false

  constructor(private readonly sql: Sql) {}

  /**
   * Gives the run's progress once it is as wanted, with any recent text beyond the event `textAfter`. Gives nothing when
   * the run is gone, after `ms`, when `signal` aborts, or when the API shuts down.
   */
  until(
    runId: string,
    wanted: Watch['wanted'],
    ms: number,
    signal: AbortSignal,
    textAfter?: number,
  ): Promise<RunProgress | undefined> {
    if (this.closed || signal.aborted) return Promise.resolve(undefined)
    return new Promise((resolve) => {
      const end = (progress?: RunProgress): void => {
        this.watches.delete(watch)
        clearTimeout(timer)
        signal.removeEventListener('abort', giveUp)
        resolve(progress)
      }
      const giveUp = (): void => end()
      const watch = { runId, wanted, textAfter, end }
      const timer = setTimeout(giveUp, ms)
      signal.addEventListener('abort', giveUp)
      this.watches.add(watch)
      if (!this.polling) void this.poll()
    })
  }

  close(): void {
    this.closed = true
    for (const watch of this.watches) watch.end()
  }

  private async poll(): Promise<void> {
    this.polling = this.watches.size > 0
    if (!this.polling) return
    const watches = [...this.watches]
    const earliest = new Map<string, number | undefined>()
    for (const { runId, textAfter } of watches) {
      const known = earliest.get(runId)
      earliest.set(runId, known === undefined ? textAfter : Math.min(known, textAfter ?? known))
    }
    const all = await readProgress(this.sql, [...earliest.keys()], [...earliest.values()]).catch(() => [])
    const byId = new Map(all.map((progress) => [progress.id, progress]))
    for (const watch of watches) {
      const progress = byId.get(watch.runId)
      // The request reads the run itself next, and so finds out whether the run or the database is gone.
      if (progress === undefined || watch.wanted(progress)) watch.end(progress)
    }
    setTimeout(() => void this.poll(), POLL_MS)
  }
}
