import type { Sql } from './database.js'

export async function dismissForm(sql: Sql, runId: string, key: string): Promise<void> {
  await sql.rows('insert into dismissed_forms (run_id, key) values ($1, $2) on conflict do nothing', [runId, key])
}

export async function listDismissedForms(sql: Sql, runId: string): Promise<string[]> {
  const rows = await sql.rows<{ key: string }>('select key from dismissed_forms where run_id = $1', [runId])
  return rows.map(({ key }) => key)
}
