// What a chat's run has to know of its thread's other runs, since it may start while they wait.

import type { ApprovalKind, ApprovalStatus } from '../core/contract/approval.js'
import type { RunStatus } from '../core/contract/run.js'
import { ownersOf } from '../core/people/owner.js'
import { canonicalJson, type Json, type JsonObject } from '../core/values/json.js'
import type { ApprovalRow } from './approvals.js'
import { lockName, type Sql } from './database.js'
import { callDigest, MAY_STAND } from './effects.js'
import type { RunHeader, RunTransaction } from './run-transaction.js'
import { STANDS_IN_THREAD } from './threads.js'
import { type Line, readLinesById } from './transcripts.js'

const OTHERS = `runs.thread = $1 and runs.owner = any($2) and runs.graph = $3 and runs.id <> $4 and ${STANDS_IN_THREAD}`

const valuesOf = (run: RunHeader): unknown[] => [run.thread, ownersOf(run), run.graph, run.id]

/** With it, a thread's lines are committed in the order of their `seq`, so one number says what an agent has heard. */
export function lockThreadLines({ sql, run }: RunTransaction): void {
  lockName(sql, `belay thread ${JSON.stringify([run.graph, run.thread, run.tenant])}`)
}

export type Unheard = Omit<Line, 'id'> & { runId: string; origin: string }

/**
 * The lines that the node's agent has in other runs, and that the transcript ending in `parent` lacks. `before` are
 * the lines that these follow, which hold the calls that their first results answer.
 */
export async function findUnheard(
  sql: Sql,
  run: RunHeader,
  nodeKey: string,
  parent: string | null,
): Promise<{ lines: Unheard[]; before: Line[]; heard: number }> {
  const [last = { seq: 0, heard: 0, runId: '' }] = await sql.rows<{ seq: number; heard: number; runId: string }>(
    'select seq, coalesce(heard, seq) as heard, run_id as "runId" from transcripts where id = $1',
    [parent],
  )
  const found = await sql.rows<{ id: string; seq: number; parent: string | null; runId: string; origin: string }>(
    `select line.id, line.seq, line.parent, runs.id as "runId", runs.origin from runs
     join memories on memories.run_id = runs.id and node_key = $5 join transcripts as newest on newest.id = head
     join transcripts as line on line.origin = runs.origin and line.node = newest.node and line.run_id = runs.id
     where ${OTHERS} and line.seq > $6 and not (runs.id = $7 and line.seq <= $8) order by line.seq`,
    [...valuesOf(run), nodeKey, last.heard, last.runId, last.seq],
  )
  const byId = new Map(found.map((row) => [row.id, row]))
  const read = await readLinesById(sql, [...byId.keys(), ...found.flatMap((row) => row.parent ?? [])])
  const lines = read.flatMap((line) => {
    const row = byId.get(line.id)
    return row === undefined ? [] : [{ ...line, runId: row.runId, origin: row.origin }]
  })
  return { lines, before: read.filter(({ id }) => !byId.has(id)), heard: Math.max(last.seq, found.at(-1)?.seq ?? 0) }
}

export type Overtaken = {
  id: string
  origin: string
  status: RunStatus
  input: Json
  /** Where the node's agent left off, if it has run. */
  head: string | null
  gates: { kind: ApprovalKind; status: ApprovalStatus; tool: string | null }[]
}

type OvertakenRow = Omit<Overtaken, 'gates'> & { gates: Pick<ApprovalRow, 'kind' | 'status' | 'body'>[] }

/** The runs that wait, and those that a later one overtook and that have ended since the run of `parent` was sent. */
export async function findOvertaken(
  sql: Sql,
  run: RunHeader,
  nodeKey: string,
  parent: string | null,
): Promise<Overtaken[]> {
  // The tool is taken from the body here, since SQL cannot look inside JSON that holds NUL.
  const rows = await sql.rows<OvertakenRow>(
    `select id, origin, status, input, (select head from memories where run_id = runs.id and node_key = $5), (
       select coalesce(json_agg(json_build_object('kind', kind, 'status', approvals.status, 'body', body) order by approvals.seq), '[]')
       from approvals where run_id = runs.id and approvals.status <> 'superseded'
     ) as gates
     from runs where ${OTHERS} and (status = 'waiting' or ended_at > coalesce(
       (select created_at from runs where id = (select run_id from transcripts where id = $6)), '-infinity'
     ) and exists (
       select from runs as later where later.thread = runs.thread and later.owner = runs.owner and later.extends_thread
         and later.seq > runs.seq and later.started_at < runs.ended_at
     )) order by seq`,
    [...valuesOf(run), nodeKey, parent],
  )
  return rows.map((row) => ({ ...row, gates: row.gates.map(({ body, ...gate }) => ({ ...gate, tool: body.tool })) }))
}

/** Whether another run of the thread is waiting for a decision on this very call, or is acting on one. */
export async function isAskedInThread({ sql, run }: RunTransaction, tool: string, args: JsonObject): Promise<boolean> {
  const pending = await sql.rows<{ body: { tool: string; args: JsonObject } }>(
    `select body from runs join approvals on run_id = runs.id
     where ${OTHERS} and kind = 'tool'
       and (approvals.status = 'pending' or approvals.status = 'approved' and runs.status = 'running')`,
    valuesOf(run),
  )
  return pending.some(({ body }) => body.tool === tool && canonicalJson(body.args) === canonicalJson(args))
}

/** The keys of the effects by which the thread's runs that overlap with this one have made this very call. */
export async function findMadeMeanwhile(
  { sql, run }: RunTransaction,
  tool: string,
  args: JsonObject,
): Promise<string[]> {
  const others = await sql.rows<{ origin: string }>(
    `select origin from runs where ${OTHERS} and coalesce(ended_at > (select started_at from runs where id = $4), true)`,
    valuesOf(run),
  )
  if (others.length === 0) return []
  const made = await sql.rows<{ key: string }>(
    `select key from effects join journal using (key) where (call = any($1) or proposal = any($1)) and ${MAY_STAND}`,
    [others.map(({ origin }) => callDigest(origin, tool, args))],
  )
  return made.map(({ key }) => key)
}
