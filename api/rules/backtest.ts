// Judges the calls of past runs by a rule that was not in force, with the functions that judge live calls.

import { setImmediate as nextTurn } from 'node:timers/promises'
import { groupBy } from '../../core/collections/group-by.js'
import { type Backtest, CALL_OUTCOMES } from '../../core/contract/backtest.js'
import type { WrittenRule } from '../../core/contract/rule.js'
import type { Scope } from '../../core/people/scope.js'
import { readsCalls } from '../../core/rules/judge.js'
import { type History, judgeRules, NO_HISTORY, redactBreaches } from '../../core/rules/ruling.js'
import { matchesGlob } from '../../core/values/glob.js'
import { isLight } from '../../core/values/stored.js'
import { listPastRuns, readTimeline } from '../../store/rules/past-calls.js'
import { readPastHistory } from '../../store/rules/past-history.js'
import { RunNotFound } from '../../store/run-transaction.js'
import { readHeader } from '../../store/runs.js'
import type { ApiContext } from '../context.js'

/** After this long, or this many stopped calls, an answer takes up no further run. */
const ENOUGH = { ms: 5000, stopped: 200 }
/** After this long, it leaves the run that it is in. */
const LONGEST_MS = 10_000
const LONGEST_ARGS = 4096

type Query = { graph?: string; after?: string; limit: number }
type Context = Pick<ApiContext, 'database' | 'hideSecrets'>
type Judging = Context & { scope: Scope; rule: WrittenRule; report: Backtest; until: number }

/** Adds the run's calls to the report, and says whether it could judge them all. */
async function judgeRun(
  { database: sql, hideSecrets, scope, rule, report, until }: Judging,
  id: string,
): Promise<boolean> {
  const run = await readHeader(sql, id)
  const timeline = await readTimeline(sql, run, (tool) => matchesGlob(rule.tool, tool))
  const needsHistory = timeline.moments.length > 0 && readsCalls(rule)
  const historyAt = needsHistory
    ? await readPastHistory(sql, scope, run, timeline)
    : async (): Promise<History> => NO_HISTORY
  if (historyAt === undefined) return false

  let isWhole = !timeline.isCut
  for (const moments of groupBy(timeline.moments, ({ call }) => call).values()) {
    let counted: { calls: number; stopped: number } | undefined
    for (const moment of moments) {
      await nextTurn()
      if (Date.now() > until) return false
      const { node, at, tool, args, outcome, approvalId = null } = moment
      isWhole &&= args !== undefined
      if (args === undefined) continue
      const { passed, breaches } = judgeRules([rule], { tool, args, caller: run.caller }, await historyAt(moment))
      if (passed.length > 0) counted ??= report.outcomes[outcome]
      if (breaches[0] === undefined) continue
      counted = report.outcomes[outcome]
      counted.stopped++
      const call = { runId: id, graph: run.graph, node, at: at.toISOString(), tool, outcome, approvalId }
      report.stopped.push({
        ...call,
        args: isLight(args, LONGEST_ARGS) ? args : null,
        reason: redactBreaches(breaches, hideSecrets)[0]?.reason ?? null,
      })
      break
    }
    if (counted !== undefined) counted.calls++
  }
  return isWhole
}

export async function backtest(context: Context, scope: Scope, rule: WrittenRule, query: Query): Promise<Backtest> {
  const began = Date.now()
  const none = CALL_OUTCOMES.map((outcome) => [outcome, { calls: 0, stopped: 0 }])
  const report: Backtest = {
    runs: 0,
    since: null,
    outcomes: Object.fromEntries(none),
    stopped: [],
    incomplete: [],
    next: null,
  }
  const runs = await listPastRuns(context.database, scope, query, query.limit + 1)
  for (const { id, seq, createdAt } of runs.slice(0, query.limit)) {
    const isWhole = await judgeRun({ ...context, scope, rule, report, until: began + LONGEST_MS }, id).catch(
      (error: unknown) => {
        // It has been deleted since it was listed.
        if (error instanceof RunNotFound) return false
        throw error
      },
    )
    if (!isWhole) report.incomplete.push(id)
    report.runs++
    report.since = createdAt.toISOString()
    report.next = report.runs < runs.length ? String(seq) : null
    if (Date.now() - began > ENOUGH.ms || report.stopped.length >= ENOUGH.stopped) break
  }
  return report
}
