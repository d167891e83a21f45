// Counts failed runs by their cause.

import { acrossItems } from '../../core/compile/node-paths.js'
import type { FailureGroup, RunFilter } from '../../core/contract/run-search.js'
import type { Page } from '../../core/contract/values.js'
import type { Failure } from '../../core/errors/failure.js'
import type { Scope } from '../../core/people/scope.js'
import { patternOf } from '../../core/search/failure-group.js'
import type { Database } from '../database.js'
import { paginate } from '../paging.js'
import { failedRunsMatching, throughIndexes } from './conditions.js'

type Row = { id: string; runs: number; first: Date; last: Date; runId: string; graph: string; error: Failure }

function groupOf({ id, runs, first, last, runId, graph, error }: Row): FailureGroup {
  const { code, reason = null, node, message } = error
  return {
    id,
    graph,
    code,
    reason,
    node: node && acrossItems(node),
    pattern: patternOf(message),
    runs,
    firstFailedAt: first.toISOString(),
    lastFailedAt: last.toISOString(),
    example: { id: runId, message },
  }
}

/** The largest first. The cursor counts the groups that earlier pages had. */
export async function listFailureGroups(
  database: Database,
  scope: Scope,
  { after = 0, limit, ...filter }: RunFilter & { after?: number; limit: number },
): Promise<Page<FailureGroup>> {
  const { from, values } = failedRunsMatching(scope, filter, [limit + 1, after])
  const found = await throughIndexes(database, (sql) =>
    sql.rows<Row>(
      `select failure_group as id, size as runs, first, last, example.* from (
         select failure_group, count(*) as size, min(ended_at) as first, max(ended_at) as last, max(seq) as newest
         from ${from} and failure_group is not null group by failure_group order by size desc, newest desc limit $1 offset $2
       ) as groups, lateral (select id as "runId", graph, error from runs where seq = newest offset 0) as example
       order by size desc, newest desc`,
      values,
    ),
  )
  const { rows, next } = paginate(found, limit, () => after + limit)
  return { data: rows.map(groupOf), next }
}
