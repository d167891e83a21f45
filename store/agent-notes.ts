// What agents leave for later runs of their graph.

import { mayReadUnowned, type Ownership, ownersOf } from '../core/people/owner.js'
import { json, type Sql } from './database.js'

/** `shared` is the graph's `notes: shared`. A note that was written without it stays its owner's. */
type Notebook = { graph: string; shared: boolean; ownership: Ownership }

export async function listNotes<Note>(sql: Sql, { graph, shared, ownership }: Notebook): Promise<Note[]> {
  const rows = await sql.rows<{ note: Note }>(
    'select note from notes where graph = $1 and (owner = any($2) or $3 and shared) order by seq',
    [graph, [...ownersOf(ownership), ...(mayReadUnowned(ownership) ? [''] : [])], shared],
  )
  return rows.map((row) => row.note)
}

export async function addNote(sql: Sql, notebook: Notebook, note: unknown, key: string): Promise<void> {
  await sql.rows(
    'insert into notes (key, graph, owner, shared, note) values ($1, $2, $3, $4, $5) on conflict do nothing',
    [key, notebook.graph, notebook.ownership.owner, notebook.shared, json(note)],
  )
}
