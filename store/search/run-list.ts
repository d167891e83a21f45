// Lists runs, newest first, and finds them through the index.

import type { RunSummary } from '../../core/contract/run.js'
import type { Page } from '../../core/contract/values.js'
import type { Scope } from '../../core/people/scope.js'
import type { Database, Sql } from '../database.js'
import { filters } from '../paging.js'
import { type LinkToTemporal, readSummaries } from '../run-views.js'
import {
  dateOf,
  keyConditions,
  needsIndex,
  type RunSearch,
  runConditions,
  searchConditions,
  throughIndexes,
} from './conditions.js'

/** As in the index `run_search_by_keys`. */
const BLOCK = 8192

type Query = RunSearch & { after?: number; limit: number }

/**
 * The index gives its matches in no order, and a common word has as many as there are runs. So it is asked for one
 * block of runs at a time, from the newest back, until the page is full. Each `offset 0` keeps Postgres to that plan.
 */
async function findSeqs(sql: Sql, scope: Scope, query: Query): Promise<number[]> {
  const dated = filters(
    [
      ['submitted_at >= ?', dateOf(query.from)],
      ['submitted_at < ?', dateOf(query.to)],
    ],
    [query.limit + 1, query.after ?? Number.MAX_SAFE_INTEGER],
  )
  const keyed = filters(keyConditions(scope, query), dated.values)
  const { where, values } = filters(searchConditions(scope, query), keyed.values)
  const isDated = (query.from ?? query.to) !== undefined
  const inDates = isDated ? `(select seq from run_search where ${dated.where} offset 0) as dated` : 'run_search'
  const rows = await sql.rows<{ seq: number }>(
    `with recursive
         bounds as materialized (select min(seq) as oldest, least(max(seq), $2::bigint - 1) as newest from ${inDates}),
         walk (newest, found) as (
           select newest, '{}'::bigint[] from bounds
           union all
           select (select max(seq) from run_search where seq < walk.newest / ${BLOCK} * ${BLOCK}), found || array(
             select seq from (
               select seq from (
                 select seq from run_search where array[seq / ${BLOCK}] @> array[walk.newest / ${BLOCK}] and ${keyed.where} offset 0
               ) as keyed where seq between oldest and walk.newest order by seq desc offset 0
             ) as candidate
             where exists (select from run_search join runs using (seq) where seq = candidate.seq and ${where} offset 0)
             order by seq desc limit $1::int - cardinality(found)
           ) from walk, bounds where walk.newest >= oldest and cardinality(found) < $1::int
         )
       select distinct unnest(found) as seq from walk order by seq desc`,
    values,
  )
  return rows.map(({ seq }) => seq)
}

export function listRuns(
  database: Database,
  scope: Scope,
  query: Query,
  link: LinkToTemporal,
): Promise<Page<RunSummary>> {
  return throughIndexes(database, async (sql) => {
    if (!needsIndex(query)) {
      const { where, values } = filters([...runConditions(scope, query), ['seq < ?', query.after]])
      return readSummaries(sql, { where, values, limit: query.limit }, link)
    }
    const seqs = await findSeqs(sql, scope, query)
    return readSummaries(sql, { where: 'seq = any($1)', values: [seqs], limit: query.limit }, link)
  })
}
