import type { Program } from '../core/engine/program.js'
import { digest } from '../core/values/digest.js'
import { json, type Sql } from './database.js'

export async function saveProgram(sql: Sql, program: Program): Promise<string> {
  const id = digest(program)
  await sql.rows('insert into programs (id, program) values ($1, $2) on conflict do nothing', [id, json(program)])
  return id
}

/** `runIds` are the oldest of them. */
type ProgramInUse = { id: string; runs: number; runIds: string[] }

/** The programs of the runs that may still make a call, if only to undo one. */
export function listProgramsInUse(sql: Sql, mostIds: number): Promise<ProgramInUse[]> {
  return sql.rows(
    `select program as id, count(*) as runs, (array_agg(id order by seq))[1:$1] as "runIds" from runs
     where state in ('queued', 'active') or aftermath is not null group by program order by min(seq)`,
    [mostIds],
  )
}

export async function readProgram(sql: Sql, id: string): Promise<Program> {
  const [row] = await sql.rows<{ program: Program }>('select program from programs where id = $1', [id])
  if (row === undefined) throw new Error(`The program ${id} is missing.`)
  return row.program
}
