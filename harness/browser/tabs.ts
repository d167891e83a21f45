// The Chromiums of one worker. Each serves one session, and one call at a time.

import { EventEmitter, once } from 'node:events'
import type { Tab } from './tab.js'

const ROOM_WITHIN_MS = 30_000

type Slot = { runId: string; tab?: Tab; isBusy: boolean; usedAt: number }
type Limits = { maxSessions: number; idleMs: number }

export class Tabs {
  private readonly slots = new Map<string, Slot>()
  private readonly events = new EventEmitter().setMaxListeners(0)

  constructor(
    private readonly launch: () => Promise<Tab>,
    private readonly limits: Limits,
  ) {}

  private idle(): [string, Slot][] {
    return [...this.slots].filter(([, { isBusy }]) => !isBusy).sort(([, a], [, b]) => a.usedAt - b.usedAt)
  }

  private async remove(id: string, slot: Slot): Promise<void> {
    slot.isBusy = true
    await slot.tab?.close().catch(() => {})
    this.slots.delete(id)
    this.events.emit('room')
  }

  /** The items of a large map take turns, and would otherwise start a Chromium for each call. */
  private handOver(from: string, slot: Slot, to: string): void {
    if (slot.tab !== undefined) slot.tab.version = undefined
    this.slots.delete(from)
    this.slots.set(to, slot)
  }

  /** At the cap, the session that has been idle the longest makes room. It is rebuilt when it is next needed. */
  private async take(id: string, runId: string, signal: AbortSignal): Promise<Slot> {
    const patience = AbortSignal.any([signal, AbortSignal.timeout(ROOM_WITHIN_MS)])
    for (;;) {
      const known = this.slots.get(id)
      if (known ? !known.isBusy : this.slots.size < this.limits.maxSessions) {
        const slot = Object.assign(known ?? { runId, usedAt: 0 }, { isBusy: true })
        this.slots.set(id, slot)
        return slot
      }
      const [oldest] = known ? [] : this.idle()
      if (oldest?.[1].runId === runId) this.handOver(...oldest, id)
      else if (oldest !== undefined) await this.remove(...oldest)
      else
        await once(this.events, 'room', { signal: patience }).catch(() => {
          throw new Error("All of this worker's browsers are busy. Raise browser.maxSessions, or add workers.")
        })
    }
  }

  /** `open` gives the session's Chromium, and starts one if need be. The signal closes it, which ends any wait in it. */
  async use<T>(
    runId: string,
    session: string,
    signal: AbortSignal,
    work: (open: () => Promise<Tab>) => Promise<T>,
  ): Promise<T> {
    const id = `${runId} ${session}`
    const slot = await this.take(id, runId, signal)
    const stop = (): void => void slot.tab?.close().catch(() => {})
    signal.addEventListener('abort', stop)
    try {
      return await work(async () => {
        if (!slot.tab?.isAlive) slot.tab = await this.launch()
        signal.throwIfAborted()
        return slot.tab
      })
    } finally {
      signal.removeEventListener('abort', stop)
      slot.tab?.pause()
      Object.assign(slot, { isBusy: false, usedAt: Date.now() })
      this.events.emit('room')
    }
  }

  /** Closes those that are idle, and those whose runs have ended. */
  async closeUnneeded(underWay: (runIds: string[]) => Promise<Set<string>>): Promise<void> {
    const runIds = this.idle().map(([, { runId }]) => runId)
    if (runIds.length === 0) return
    const wanted = await underWay(runIds)
    const isUnneeded = ({ runId, usedAt }: Slot): boolean =>
      (runIds.includes(runId) && !wanted.has(runId)) || Date.now() - usedAt > this.limits.idleMs
    await Promise.all(this.idle().flatMap(([id, slot]) => (isUnneeded(slot) ? [this.remove(id, slot)] : [])))
  }

  async close(): Promise<void> {
    await Promise.all([...this.slots].map(([id, slot]) => this.remove(id, slot)))
  }
}
