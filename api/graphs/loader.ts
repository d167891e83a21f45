import { randomUUID } from 'node:crypto'
import { LONGEST_TIMER_MS } from '../../core/values/duration.js'
import { holdTexts, releaseTexts } from '../../store/graphs/loaders.js'
import { readLibraryVersion } from '../../store/installation.js'
import type { ApiContext } from '../context.js'
import {
  type ConfigGraph,
  describeFileProblem,
  type FileProblem,
  type Loading,
  loadGraphs,
  readGraphs,
} from './folder.js'

const REST_MS = 1000
const RENEW_MS = 10_000
/** How long the texts of an API that was killed still count as held. */
const HOLD_MS = 30_000

/**
 * Loads the config's graphs, each once. One that needs a tool or function which no worker has published yet is loaded
 * once one has. One that a running API has a later text of is loaded once that API has stopped.
 */
export class GraphLoader {
  private readonly id = randomUUID()
  private graphs: ConfigGraph[] | undefined
  private readonly statuses = new Map<ConfigGraph, Loading['status']>()
  private triedWith: string | undefined

  constructor(private readonly context: ApiContext) {}

  async round(): Promise<number> {
    const { config, database } = this.context
    if (config.graphs.length === 0) return LONGEST_TIMER_MS
    this.graphs ??= await this.read()
    const digests = this.graphs.map(({ digest }) => digest)
    await holdTexts(database, this.id, digests, HOLD_MS)

    const revision = await readLibraryVersion(database)
    if (revision.catalogue === null) return REST_MS
    const isNews = JSON.stringify(revision) !== this.triedWith
    const due = this.graphs.filter((graph) => {
      const status = this.statuses.get(graph)
      return status === undefined || status === 'waiting' || (status === 'failed' && isNews)
    })
    for (const loading of await loadGraphs(database, due, this.id)) {
      if (loading.status !== this.statuses.get(loading.graph)) this.report(loading)
      this.statuses.set(loading.graph, loading.status)
    }
    this.triedWith = JSON.stringify(revision)
    return [...this.statuses.values()].every((status) => status === 'live' || status === 'left') ? RENEW_MS : REST_MS
  }

  /** The names of the config's graphs, saved or not. They are known after the first round. */
  names(): string[] {
    return this.graphs?.map(({ name }) => name) ?? []
  }

  /** Without the database, the hold runs out by itself. */
  async release(): Promise<void> {
    if (this.graphs !== undefined) await releaseTexts(this.context.database, this.id).catch(() => {})
  }

  private async read(): Promise<ConfigGraph[]> {
    const { graphs, problems } = await readGraphs(this.context.config.graphs)
    for (const problem of problems) this.reportProblem(problem)
    return graphs
  }

  private reportProblem(problem: FileProblem): void {
    this.context.log.error({ file: problem.file }, `A graph was not saved. ${describeFileProblem(problem)}`)
  }

  private report(loading: Loading): void {
    const { file } = loading.graph
    const warn = (why: string): void => this.context.log.warn({ file }, `A graph was not taken from ${file}. ${why}`)
    if (loading.status === 'failed') this.reportProblem({ file, problem: loading.problem })
    if (loading.status === 'left') warn(loading.reason)
    if (loading.status === 'waiting')
      warn('Another API runs with a later text. This one is taken when that has stopped.')
  }
}
