import type { Database } from '../../store/database.js'
import { hasBacklog, indexBatch } from '../../store/search/indexing.js'
import { takingTurns } from '../in-turn.js'

const REST_MS = 1000
/** How long a search goes on indexing before it answers from what there is, as it has to after an upgrade. */
const PATIENCE_MS = 1000

/** Keeps the index of runs up to date. It works from what runs have stored, so no step waits for it. */
export class Indexer {
  private readonly inTurn = takingTurns()

  constructor(private readonly database: Database) {}

  /** For a `Poller`. */
  async round(): Promise<number> {
    return (await this.batch()) ? REST_MS : 0
  }

  /** Searches call it first, so that they find what was stored just before. Says whether all of that is indexed. */
  async catchUp(): Promise<boolean> {
    const deadline = Date.now() + PATIENCE_MS
    do if (await this.batch()) return true
    while (Date.now() < deadline)
    return false
  }

  /** Says whether the backlog is empty now. */
  private batch(): Promise<boolean> {
    const { database } = this
    return this.inTurn(async () => !(await hasBacklog(database)) || indexBatch(database))
  }
}
