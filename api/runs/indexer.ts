import type { Database } from '../../store/database.js'
import { hasBacklog, indexBatch } from '../../store/search/indexing.js'

const REST_MS = 1000
/** How long a search goes on indexing before it answers from what there is, as it has to after an upgrade. */
const PATIENCE_MS = 1000

/** Keeps the index of runs up to date. It works from what runs have stored, so no step waits for it. */
export class Indexer {
  private latest: Promise<unknown> = Promise.resolve()

  constructor(private readonly database: Database) {}

  /** For a `Job`. */
  async round(): Promise<number> {
    return (await this.inTurn()) ? REST_MS : 0
  }

  /** Searches call it first, so that they find what was stored just before. Says whether all of that is indexed. */
  async catchUp(): Promise<boolean> {
    const deadline = Date.now() + PATIENCE_MS
    do if (await this.inTurn()) return true
    while (Date.now() < deadline)
    return false
  }

  /** One batch at a time, so that many searches at once hold one connection and not the pool. */
  private inTurn(): Promise<boolean> {
    const { database } = this
    const batch = this.latest.then(async () => !(await hasBacklog(database)) || indexBatch(database))
    this.latest = batch.catch(() => {})
    return batch
  }
}
