import { LONGEST_TIMER_MS } from '../../core/values/duration.js'
import { readRevision } from '../../store/installation.js'
import type { ApiContext } from '../context.js'
import { describeFileProblem, saveGraphs } from './folder.js'

const REST_MS = 1000

/** Saves the config's graphs. Those that need a tool or function which no worker has published yet are saved once one has. */
export function graphLoader({ config, database, library, log }: ApiContext): () => Promise<number> {
  let triedWith: string | null = null
  let done = false
  return async () => {
    if (done || config.graphs.length === 0) return LONGEST_TIMER_MS
    const { catalogue } = await readRevision(database)
    if (catalogue === triedWith) return REST_MS
    const problems = await saveGraphs(library, config.graphs)
    for (const problem of problems)
      log.error({ file: problem.file }, `A graph was not saved. ${describeFileProblem(problem)}`)
    triedWith = catalogue
    done = problems.length === 0
    return REST_MS
  }
}
