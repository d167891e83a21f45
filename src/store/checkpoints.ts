import type { Sql } from './database.js'
import type { RunTransaction } from './run-transaction.js'

/** Null for a workspace that has not been used yet. */
export async function latestCheckpoint(sql: Sql, runId: string, workspace: string): Promise<string | null> {
  const [row] = await sql.rows<{ checkpoint: string }>(
    'select checkpoint from checkpoints where run_id = $1 and workspace = $2 order by seq desc limit 1',
    [runId, workspace],
  )
  return row?.checkpoint ?? null
}

export function saveCheckpoint(
  { sql, run }: RunTransaction,
  workspace: string,
  nodeKey: string,
  checkpoint: string,
): void {
  sql.write('insert into checkpoints (run_id, workspace, node_key, checkpoint) values ($1, $2, $3, $4)', [
    run.id,
    workspace,
    nodeKey,
    checkpoint,
  ])
}

/** Those of the runs that may yet use their workspaces without a retry. */
export async function runsUnderWay(sql: Sql, runIds: string[]): Promise<Set<string>> {
  const rows = await sql.rows<{ id: string }>(
    `select id from runs where id = any($1) and state in ('queued', 'active')`,
    [runIds],
  )
  return new Set(rows.map(({ id }) => id))
}
