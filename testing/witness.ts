import type { Sql } from '../store/database.js'
import { findEntry } from '../store/journal.js'
import type { ModelRequest } from './scripted.js'

const MODEL_FAILURES = `select data from events where type = 'model.failed' order by at`

/** Keeps what models were sent, and the faults of the test itself, which an `onError` route must not hide. */
export class Witness {
  readonly requests: ModelRequest[] = []
  private faults: unknown[] = []
  private readonly unrecorded = new Set<string>()

  /** Notes that something is wrong with the test, whatever the graph goes on to make of the error. */
  readonly fail = (error: unknown): void => void this.faults.push(error)

  /** Throws the first fault since the last look. */
  async throwFault(sql: Sql): Promise<void> {
    for (const { data } of await sql.rows<{ data: { step: string; error: string } }>(MODEL_FAILURES)) {
      const entry = await findEntry<{ reason?: string } | null>(sql, data.step)
      if (entry?.reply?.reason !== 'not_recorded' || this.unrecorded.has(data.step)) continue
      this.unrecorded.add(data.step)
      this.fail(new Error(`${data.error} To record in a test, run it with BELAY_RECORD=1.`))
    }
    const { faults } = this
    this.faults = []
    if (faults.length > 0) throw faults[0]
  }
}
