import type { RawSignal } from '../activities/types.js'
import { approvalTopic } from '../core/engine/site.js'
import { digest } from '../core/values/digest.js'
import { isJsonObject, type Json } from '../core/values/json.js'

/** Signals only wake steps. What a step then does is up to Postgres. */
export class Mailbox {
  /** Counts the wake-ups, so that a step can tell whether one came while it was asking the store. */
  tick = 0
  readonly unapplied: RawSignal[] = []
  onWake?: (topic: string) => void
  private readonly wokenAt = new Map<string, number>()
  private readonly sleepers = new Map<string, () => void>()

  /** `seen` counts the raw signals by their content, across continue-as-new. */
  constructor(readonly seen: Record<string, number> = {}) {}

  takeDecision(payload: Json = null): void {
    if (isJsonObject(payload) && payload.recorded === true && typeof payload.approvalId === 'string') {
      this.wake(approvalTopic(payload.approvalId))
      return
    }
    const content = digest(payload)
    this.seen[content] = (this.seen[content] ?? 0) + 1
    this.unapplied.push({ id: `${content}.${this.seen[content]}`, payload })
  }

  wake(topic: string): void {
    this.wokenAt.set(topic, ++this.tick)
    this.sleepers.get(topic)?.()
    this.sleepers.delete(topic)
    this.onWake?.(topic)
  }

  wokenSince(topic: string, tick: number): boolean {
    return (this.wokenAt.get(topic) ?? 0) > tick
  }

  /** Serves the last to ask for each topic. Unlike a condition, it costs nothing while it waits. */
  async untilWoken(topic: string, since: number): Promise<void> {
    if (!this.wokenSince(topic, since)) await new Promise<void>((resolve) => this.sleepers.set(topic, resolve))
  }
}
