import type { EvalRequest, RerunRequest } from '../../core/contract/eval.js'
import type { Sql } from '../../store/database.js'
import { listCases, type StoredEval } from '../../store/evals/evals.js'

/** The request that started an eval, with these changes. Cases made from runs are taken as they were filled in then. */
export async function requestAgain(
  sql: Sql,
  { summary, terms }: StoredEval,
  changes: RerunRequest,
): Promise<EvalRequest> {
  const { name, trials, budget, timeoutMs, live, checks, rules, gates, stubs, signals } = terms
  // An eval of an earlier release has only the lessons that its request came to.
  const { asked = { lessons: { with: terms.lessons, without: ['*'] } } } = terms
  return {
    graph: summary.graph.name,
    name: name ?? undefined,
    timeout: `${timeoutMs}ms`,
    cases: await listCases(sql, summary.id),
    ...{ trials, budget, live, checks, rules, gates, stubs, signals },
    ...asked,
    ...changes,
  }
}
