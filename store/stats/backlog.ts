import type { Sql } from '../database.js'
import { LIMIT_AND_NAME } from '../queued-calls.js'

type Backlog = {
  runs: { graph: string; status: string; count: number }[]
  approvals: number
  oldestApprovalSeconds: number
  commands: number
  lines: { limit: string; name: string | null; count: number }[]
}

/** What is waiting for workers, people or Temporal right now. */
export async function readBacklog(sql: Sql): Promise<Backlog> {
  const [runs, [approvals], [commands], lines] = await Promise.all([
    sql.rows<Backlog['runs'][number]>(
      `select graph, status, count(*) from runs where state in ('queued', 'active') and purpose is null group by graph, status`,
      [],
    ),
    sql.rows<{ count: number; age: number | null }>(
      `select count(*), extract(epoch from now() - min(approvals.created_at)) as age
       from approvals join runs on runs.id = run_id where approvals.status = 'pending' and purpose is null`,
      [],
    ),
    sql.rows<{ count: number }>('select count(*) from outbox', []),
    sql.rows<Backlog['lines'][number]>(`select ${LIMIT_AND_NAME}, count(*) from queued_calls group by 1, 2`, []),
  ])
  return {
    runs,
    approvals: approvals?.count ?? 0,
    oldestApprovalSeconds: approvals?.age ?? 0,
    commands: commands?.count ?? 0,
    lines,
  }
}
