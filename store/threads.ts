// A thread has no row of its own: it is an owner's runs of that name.

import type { Exchange } from '../core/chat/messages.js'
import { ownersOf } from '../core/people/owner.js'
import type { Scope } from '../core/people/scope.js'
import type { Json } from '../core/values/json.js'
import type { Sql } from './database.js'
import { type Condition, filters } from './paging.js'
import type { RunHeader, RunTransaction } from './run-transaction.js'
import { runsIn } from './scope.js'

/** A fork that continues its thread takes the place of its source, and of all that came after that. */
export const STANDS_IN_THREAD = `runs.extends_thread and not exists (
  select from runs as fork join runs as source on source.id = fork.origin
  where fork.thread = runs.thread and fork.owner = runs.owner and fork.extends_thread and fork.forked_from is not null
    and source.seq <= runs.seq and runs.seq < fork.seq
)`

/** Whose threads. With `chatOnly`, runs of graphs that do not serve chat are left out. */
export type ThreadFilter = { scope: Scope; owners: string[]; chatOnly: boolean; graph?: string }
export type ThreadKey = ThreadFilter & { thread: string }

function conditionsOf({ scope, owners, chatOnly, graph, thread }: ThreadFilter & { thread?: string }): Condition[] {
  return [
    ...runsIn(scope),
    ['runs.owner = any(?)', owners],
    ['runs.chat = ?', chatOnly || undefined],
    ['runs.graph = ?', graph],
    ['runs.thread = ?', thread],
  ]
}

type ThreadRow = {
  id: string
  seq: number
  owner: string
  graph: string
  input: Json
  runs: number
  createdAt: Date
  updatedAt: Date
}

/** The one with the latest run first. `input` is the first run's. */
export function listThreads(
  sql: Sql,
  filter: ThreadFilter,
  before: number | undefined,
  limit: number,
): Promise<ThreadRow[]> {
  const { where, values } = filters(conditionsOf(filter))
  return sql.rows(
    `select page.id, page.seq, latest.owner, latest.graph, opening.input, page.runs, "createdAt", "updatedAt" from (
       select thread as id, min(seq) as first_seq, max(seq) as seq, count(*) as runs,
         min(created_at) as "createdAt", max(updated_at) as "updatedAt"
       from runs where thread is not null and ${where} and ${STANDS_IN_THREAD} group by thread
       having max(seq) < $${values.length + 1} order by max(seq) desc limit $${values.length + 2}
     ) as page join runs as latest on latest.seq = page.seq join runs as opening on opening.seq = first_seq
     order by page.seq desc`,
    [...values, before ?? Number.MAX_SAFE_INTEGER, limit],
  )
}

export type ThreadRun = Exchange & {
  seq: number
  program: string
  chat: boolean
  lastEvent: number
  updatedAt: Date
  endedAt: Date | null
}
type RunRange = { id?: string; after?: number; limit: number; latest?: boolean }

/** Oldest first. With `latest`, the limit cuts off the oldest rather than the newest. */
export async function listThreadRuns(sql: Sql, key: ThreadKey, range: RunRange): Promise<ThreadRun[]> {
  const { where, values } = filters([...conditionsOf(key), ['id = ?', range.id], ['seq > ?', range.after]])
  const rows = await sql.rows<Omit<ThreadRun, 'createdAt' | 'nextAt'> & { createdAt: Date; nextAt: Date[] }>(
    `select id, seq, program, chat, status, input, metadata, last_event as "lastEvent", created_at as "createdAt",
       updated_at as "updatedAt", ended_at as "endedAt", array(
       select created_at from runs as later where later.thread = runs.thread and later.owner = runs.owner
         and later.extends_thread and later.seq > runs.seq and later.created_at < coalesce(runs.ended_at, 'infinity')
     ) as "nextAt"
     from runs where ${where} and ${STANDS_IN_THREAD} order by seq ${range.latest ? 'desc' : ''} limit $${values.length + 1}`,
    [...values, range.limit],
  )
  const runs = rows.map(({ createdAt, nextAt, ...run }) => ({
    ...run,
    createdAt: createdAt.toISOString(),
    nextAt: nextAt.map((at) => at.toISOString()),
  }))
  return range.latest ? runs.toReversed() : runs
}

type LockedThreadRun = { id: string; ended: boolean; extendsThread: boolean }

/** Every run that names the thread, newest first and locked. */
export function lockThreadRuns(sql: Sql, key: ThreadKey): Promise<LockedThreadRun[]> {
  const { where, values } = filters(conditionsOf(key))
  return sql.rows(
    `select id, state not in ('queued', 'active') as ended, extends_thread as "extendsThread"
     from runs where ${where} order by seq desc for no key update`,
    values,
  )
}

/** The runs stay, and no list of messages and no agent's memory has them any more. */
export async function detachRuns(sql: Sql, ids: string[]): Promise<void> {
  await sql.rows('update runs set extends_thread = false where id = any($1)', [ids])
}

/** Where an agent with `memory: thread` left off. `ended` says whether the run in which it did so has ended. */
type Memory = { head: string; origin: string; ended: boolean }

export function remember({ sql, run }: RunTransaction, nodeKey: string, head: string): void {
  sql.write(
    'insert into memories (run_id, node_key, head) values ($1, $2, $3) on conflict (run_id, node_key) do update set head = excluded.head',
    [run.id, nodeKey, head],
  )
}

/** Where the node left off in the last run of its owner's thread. A fork remembers what its origin did. */
export async function recall(sql: Sql, run: RunHeader, nodeKey: string): Promise<Memory | undefined> {
  if (run.thread === null) return undefined
  const [memory] = await sql.rows<Memory>(
    `select head, origin, ended_at is not null as ended from runs join memories on run_id = id and node_key = $3
     where thread = $1 and owner = any($6) and extends_thread and graph = $2
       and seq < (select min(seq) from runs where id in ($4, $5)) order by seq desc limit 1`,
    [run.thread, run.graph, nodeKey, run.origin, run.id, ownersOf(run)],
  )
  return memory
}
