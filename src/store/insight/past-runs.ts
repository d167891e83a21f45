import type { Json } from '../../core/json.js'
import type { Sql } from '../database.js'

/** The first event of each name that the run was sent. */
export async function readSignals(sql: Sql, runId: string): Promise<Record<string, Json>> {
  const rows = await sql.rows<{ name: string; data: Json }>(
    `select distinct on (name) name, data from inbox where run_id = $1 and kind = 'event' order by name, id`,
    [runId],
  )
  return Object.fromEntries(rows.map(({ name, data }) => [name, data]))
}

/** What the journal holds for these calls, by their keys. */
export async function readCallResults(sql: Sql, keys: string[]): Promise<Map<string, Json>> {
  const rows = await sql.rows<{ key: string; value: Json }>('select key, value from journal where key = any($1)', [
    keys,
  ])
  return new Map(rows.map(({ key, value }) => [key, value]))
}
