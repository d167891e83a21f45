// Where each agent with `memory: thread` left off.
import { ownersOf } from '../core/people/owner.js'
import type { Sql } from './database.js'
import type { RunHeader, RunTransaction } from './run-transaction.js'

/** `ended` is about the run that left it. */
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
