import type { Sql } from './database.js'

type Row = { version: number; credentials: string[]; sealed: Buffer }

/** The browser sessions of all runs. */
export class BrowserSessionTable {
  constructor(private readonly sql: Sql) {}

  async names(runId: string): Promise<string[]> {
    const rows = await this.sql.rows<{ name: string }>('select name from browser_sessions where run_id = $1', [runId])
    return rows.map(({ name }) => name)
  }

  async read(runId: string, name: string): Promise<Row | undefined> {
    const [row] = await this.sql.rows<Row>(
      'select version, credentials, sealed from browser_sessions where run_id = $1 and name = $2',
      [runId, name],
    )
    return row
  }

  /** Says false, and stores nothing, unless the row follows the one that is stored. */
  async write(runId: string, name: string, { version, credentials, sealed }: Row): Promise<boolean> {
    const written = await this.sql.rows(
      `insert into browser_sessions (run_id, name, version, credentials, sealed) values ($1, $2, $3, $4, $5)
       on conflict (run_id, name) do update
         set version = excluded.version, credentials = excluded.credentials, sealed = excluded.sealed
         where browser_sessions.version = excluded.version - 1
       returning version`,
      [runId, name, version, credentials, sealed],
    )
    return written.length > 0
  }
}
