// Says at start which triggers have no graph to run, which would otherwise show only at their first delivery.

import { suggest } from '../../core/compile/suggest.js'
import { LONGEST_TIMER_MS } from '../../core/values/duration.js'
import { listGraphs } from '../../store/graphs/versions.js'
import { readCatalogue } from '../../store/installation.js'
import type { ApiContext } from '../context.js'

const AWAIT_WORKER_MS = 1000
const AWAIT_UPLOADS_MS = 10_000

/** It only warns, because the graph may yet be uploaded, and one trigger must not keep the whole API from starting. */
export class TriggerGraphCheck {
  private state: 'early' | 'due' | 'done' = 'early'

  /** `configured` gives the names of the config's graphs, which count even before they have been saved. */
  constructor(
    private readonly context: ApiContext,
    private readonly configured: () => string[],
  ) {}

  async round(): Promise<number> {
    const { config, database, log } = this.context
    const triggers = Object.entries(config.triggers)
    if (triggers.length === 0 || this.state === 'done') return LONGEST_TIMER_MS
    if (config.graphs.length === 0 && this.state === 'early') {
      // The graphs are uploaded, as `belay dev` does right after the start. An upload needs a worker's catalogue.
      if ((await readCatalogue(database)) === undefined) return AWAIT_WORKER_MS
      this.state = 'due'
      return AWAIT_UPLOADS_MS
    }

    const saved = await listGraphs(database)
    const known = [...this.configured(), ...saved.map(({ name }) => name)]
    for (const [trigger, { graph }] of triggers) {
      const warn = (problem: string): void =>
        log.warn({ trigger, graph }, `The trigger ${trigger} will refuse its deliveries. ${problem}`)
      if (saved.some(({ name, archived }) => archived && name === graph)) warn(`The graph ${graph} is archived.`)
      if (!known.includes(graph)) warn(`There is no graph "${graph}": ${suggest(graph, known, 'save it first')}`)
    }
    this.state = 'done'
    return LONGEST_TIMER_MS
  }
}
