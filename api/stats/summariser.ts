import type { Program } from '../../core/engine/program.js'
import { mistakesOf } from '../../core/lessons/mistakes.js'
import { factsOf, type TimedEvent } from '../../core/stats/facts.js'
import { ruleFactsOf } from '../../core/stats/rule-facts.js'
import {
  claimEndedRuns,
  type EndedRun,
  listEndedRuns,
  markSummarised,
  queueTrace,
  readSpends,
  readTimedEvents,
  saveFacts,
  saveMistake,
  saveRuleFacts,
} from '../../store/stats/summaries.js'
import type { ApiContext } from '../context.js'
import { takingTurns } from '../in-turn.js'
import type { Metrics } from './metrics.js'

/** Takes each ended run, once, into stats, mistakes, metrics and the queue of traces. */
export class Summariser {
  private readonly inTurn = takingTurns()

  constructor(
    private readonly context: ApiContext,
    private readonly metrics: Metrics,
    private readonly traces: boolean,
  ) {}

  /** Does one batch, and says how many runs were due. Requests call it too, so that a run just seen to end is counted. */
  catchUp(): Promise<number> {
    return this.inTurn(() => this.batch())
  }

  private async batch(): Promise<number> {
    const { database, library } = this.context
    const due = await listEndedRuns(database)
    if (due.length === 0) return 0
    const programs = new Map<string, Program>()
    for (const { program } of due) programs.set(program, (await library.pinned(program)).program)

    const summarised = await database.transaction(async (sql) => {
      const runs = await claimEndedRuns(
        sql,
        due.map(({ id }) => id),
      )
      const ids = runs.map(({ id }) => id)
      const [eventsByRun, spends] = await Promise.all([readTimedEvents(sql, ids), readSpends(sql, ids)])
      markSummarised(sql, runs)
      return runs.map((run) => {
        const [events, program] = [eventsByRun.get(run.id) ?? [], programs.get(run.program)]
        if (this.traces) queueTrace(sql, run)
        if (run.purpose === null && program !== undefined) {
          saveFacts(sql, run, factsOf(events, spends.get(run.id) ?? []))
          saveRuleFacts(sql, run, ruleFactsOf(events))
          for (const mistake of mistakesOf(program, events)) saveMistake(sql, run, mistake)
        }
        return { run, events }
      })
    })
    for (const { run, events } of summarised) this.report(run, events)
    return due.length
  }

  private report(run: EndedRun, events: TimedEvent[]): void {
    const { id: runId, graph, attempt, purpose, status, error } = run
    this.metrics.count(
      run,
      events.filter(({ seq }) => seq > run.summarisedEvent),
    )
    const fields = { runId, graph, attempt, status, code: error?.code, node: error?.node }
    this.context.log[purpose === null ? 'info' : 'debug'](fields, 'A run ended')
  }
}
