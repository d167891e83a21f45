// An owner's runs of one thread take turns, and a graph or a tenant may have a cap on its runs at once. The others
// wait here, as `queued`. A chat's run gives up its turn while it waits.

import type { Config } from '../core/contract/config.js'
import { limitsOf } from '../core/people/tenants.js'
import { type Database, lockName, type Sql } from './database.js'
import { enqueue } from './outbox.js'

const WAITING = `not admitted and state = 'queued'`
/** For each tenant and graph, in one round. */
const MOST_ADMITTED = 200

const FIRST_IN_LINE = `
  select id, graph, concurrency, tenant from (
    select id, seq, graph, concurrency, tenant,
      row_number() over (partition by tenant, graph, concurrency order by seq) as place
    from runs as candidate
    where ${WAITING} and not paused and not (extends_thread and exists (
      select from runs as other
      where other.thread = candidate.thread and other.owner in (candidate.owner, candidate.former_owner)
        and other.extends_thread and other.state in ('queued', 'active') and (other.admitted or other.seq < candidate.seq)
        and not (candidate.chat and other.chat and other.status = 'waiting')
    ))
  ) as eligible where place <= least(concurrency, $1) order by seq`

const UNDER_WAY = `select graph, tenant, count(*) as runs from runs
  where admitted and state in ('queued', 'active') group by graph, tenant`

type Group = { graph: string; tenant: string }
type Candidate = Group & { id: string; concurrency: number | null }

export async function countUnderWay(sql: Sql, tenant: string): Promise<number> {
  const [row] = await sql.rows<{ runs: number | null }>(
    `select sum(runs) as runs from (${UNDER_WAY}) as groups where tenant = $1`,
    [tenant],
  )
  return row?.runs ?? 0
}

/** Oldest first. A run that one cap holds back takes no place under the other. */
function choose(candidates: Candidate[], underWay: (Group & { runs: number })[], tenants: Config['tenants']): string[] {
  const [ofGraph, ofTenant] = [new Map<string, number>(), new Map<string, number>()]
  const count = ({ graph, tenant }: Group, runs: number): void => {
    ofGraph.set(graph, (ofGraph.get(graph) ?? 0) + runs)
    ofTenant.set(tenant, (ofTenant.get(tenant) ?? 0) + runs)
  }
  for (const group of underWay) count(group, group.runs)
  return candidates.flatMap((run) => {
    const { concurrency: cap = Infinity } = limitsOf(tenants, run.tenant || null)
    if ((ofGraph.get(run.graph) ?? 0) >= (run.concurrency ?? Infinity) || (ofTenant.get(run.tenant) ?? 0) >= cap)
      return []
    count(run, 1)
    return [run.id]
  })
}

/** Queues the start of every run whose turn has come, and says how many those are. */
export async function admitRuns(database: Database, tenants: Config['tenants']): Promise<number> {
  const waiting = await database.rows(`select from runs where ${WAITING} limit $1`, [1])
  if (waiting.length === 0) return 0
  return database.transaction(async (sql) => {
    lockName(sql, 'belay admission')
    const [candidates, underWay] = await Promise.all([
      sql.rows<Candidate>(FIRST_IN_LINE, [MOST_ADMITTED]),
      sql.rows<Group & { runs: number }>(UNDER_WAY, []),
    ])
    const admitted = await sql.rows<{ id: string; graph: string; version: string; attempt: number }>(
      `update runs set admitted = true where ${WAITING} and id = any($1) returning id, graph, version, attempt`,
      [choose(candidates, underWay, tenants)],
    )
    for (const { id, ...start } of admitted) enqueue(sql, id, { kind: 'start', ...start })
    return admitted.length
  })
}
