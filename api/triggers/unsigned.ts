import type { Sql } from '../../store/database.js'
import { countUnsigned } from '../../store/trigger-deliveries.js'
import type { Problem } from '../http/problems.js'
import { takingTurns } from '../in-turn.js'

type Batch = { count: number; stored: Promise<void> }

/** Counts the requests that prove no sender. Anyone can send those, so a flood of them gets one connection at most. */
export class UnsignedRequests {
  private readonly waiting: Map<string, Batch> = new Map()
  private readonly inTurn = takingTurns()

  constructor(private readonly sql: Sql) {}

  count(trigger: string, { code, message: reason }: Problem): Promise<void> {
    const key = `${trigger} ${code}`
    const batch: Batch = this.waiting.get(key) ?? {
      count: 0,
      stored: this.inTurn(() => {
        this.waiting.delete(key)
        return countUnsigned(this.sql, trigger, { code, reason }, batch.count)
      }),
    }
    batch.count++
    this.waiting.set(key, batch)
    return batch.stored
  }
}
