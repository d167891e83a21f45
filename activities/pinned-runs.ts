import { LoadingCache } from '../core/collections/caches.js'
import type { Program } from '../core/engine/program.js'
import type { JsonObject } from '../core/values/json.js'
import type { Database } from '../store/database.js'
import { readProgram } from '../store/programs.js'
import type { RunHeader } from '../store/run-transaction.js'
import { readHeaderAndMetadata } from '../store/runs.js'

export type PinnedRun = { run: RunHeader; metadata: JsonObject; program: Program }

/** What runs have pinned never changes, so a worker keeps it at hand. */
export class PinnedRuns {
  private readonly headers = new LoadingCache<Omit<PinnedRun, 'program'>>(2000)
  private readonly programs = new LoadingCache<Program>(200)

  constructor(private readonly database: Database) {}

  async of(runId: string): Promise<PinnedRun> {
    const head = await this.headers.get(runId, () => readHeaderAndMetadata(this.database, runId))
    return { ...head, program: await this.program(head.run.program) }
  }

  program(id: string): Promise<Program> {
    return this.programs.get(id, () => readProgram(this.database, id))
  }
}
