// What evals, lessons and traces note about a run when it is created.

import type { RunPurpose } from '../core/contract/run.js'
import type { Program } from '../core/engine/program.js'
import type { Sql, Transaction } from './database.js'

export function setPurpose(sql: Transaction, runId: string, purpose: RunPurpose): void {
  sql.write('update runs set purpose = $2 where id = $1', [runId, purpose])
}

export async function readPurpose(sql: Sql, runId: string): Promise<RunPurpose | null> {
  const [run] = await sql.rows<{ purpose: RunPurpose | null }>('select purpose from runs where id = $1', [runId])
  return run?.purpose ?? null
}

export function setTraceparent(sql: Transaction, runId: string, traceparent: string): void {
  sql.write('update runs set traceparent = $2 where id = $1', [runId, traceparent])
}

export function recordLessonUses(sql: Transaction, runId: string, { lessons = [] }: Program): void {
  if (lessons.length === 0) return
  sql.write('insert into lesson_uses select $1, id from lessons where id = any($2)', [
    runId,
    lessons.map(({ id }) => id),
  ])
}
