// Which requests have been carried out, by their Idempotency-Key. One that starts a run keeps its key in the run's row.

import { lockName, type Transaction } from './database.js'

/** `name` stands for the key, its sender and its route, and `digest` for the body. */
export type RequestKey = { name: string; digest: string }
export type KeyedKind = 'run' | 'eval' | 'lesson'

type UsedKey = { id: string; digest: string }

/** Another request with the same key waits until this transaction has ended. */
export async function lockRequestKey(sql: Transaction, { name }: RequestKey): Promise<UsedKey | undefined> {
  lockName(sql, `belay request ${name}`)
  const [used] = await sql.rows<UsedKey>(
    'select coalesce(run_id, eval_id, lesson_id) as id, digest from request_keys where name = $1',
    [name],
  )
  return used
}

export function saveRequestKey(sql: Transaction, { name, digest }: RequestKey, kind: KeyedKind, id: string): void {
  sql.write(`insert into request_keys (name, digest, ${kind}_id) values ($1, $2, $3)`, [name, digest, id])
}
