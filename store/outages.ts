// What all workers know of each model's provider, and the calls that wait for one.

import { modelTopic, type OutageReason, type Trouble } from '../core/loop/outage.js'
import type { Sql, Transaction } from './database.js'
import { enqueue } from './outbox.js'
import type { RunTransaction } from './run-transaction.js'

/** `waits` says that the call has been waiting. */
export type EndpointStatus = { answered: boolean; troubled: boolean; waits: boolean }

/** Every model call reads this, so it takes no lock, and goes out together with the run's. */
export async function readEndpointStatus(sql: Sql, endpoint: string, key: string): Promise<EndpointStatus> {
  const [standing] = await sql.rows<EndpointStatus>(
    `select exists (select from model_endpoints where id = $1) as answered,
       exists (select from model_endpoints where id = $1 and troubled_since is not null) as troubled,
       exists (select from model_waits where call_key = $2) as waits`,
    [endpoint, key],
  )
  return standing as EndpointStatus
}

export function addEndpoint(sql: Transaction, endpoint: string): void {
  sql.write('insert into model_endpoints (id) values ($1) on conflict do nothing', [endpoint])
}

const inMs = (column: string): string => `round(extract(epoch from ${column}) * 1000)`

/** The lock makes one call the prober, and keeps a call from falling asleep just as the others are woken. */
export async function lockTrouble(sql: Transaction, endpoint: string): Promise<Trouble | undefined> {
  const [row] = await sql.rows<Trouble | { since: null }>(
    `select ${inMs('troubled_since')} as since, reason, doubt, ${inMs('closed_until')} as "closedUntil"
     from model_endpoints where id = $1 for no key update`,
    [endpoint],
  )
  return row?.since === null ? undefined : row
}

export function saveTrouble(sql: Transaction, endpoint: string, trouble: Trouble | undefined): void {
  const { doubt = 0, reason } = trouble ?? {}
  sql.write(
    'update model_endpoints set troubled_since = $2, reason = $3, doubt = $4, closed_until = $5 where id = $1',
    [endpoint, trouble && new Date(trouble.since), reason, doubt, trouble && new Date(trouble.closedUntil)],
  )
}

export type ModelWait = { endpoint: string; reason: OutageReason; refusals: number; since: number; notBefore: number }

export async function findWait(sql: Sql, key: string): Promise<ModelWait | undefined> {
  const [wait] = await sql.rows<ModelWait>(
    `select endpoint, reason, refusals, ${inMs('since')} as since, ${inMs('not_before')} as "notBefore"
     from model_waits where call_key = $1`,
    [key],
  )
  return wait
}

type Waiter = { key: string; node: string; nodeKey: string; model: string; givesUpAt: number; dueAt: number }

export function saveWait({ sql, run }: RunTransaction, wait: ModelWait & Waiter): void {
  const { key, node, nodeKey, model, endpoint, reason, refusals } = wait
  const times = [wait.since, wait.givesUpAt, wait.notBefore, wait.dueAt].map((time) => new Date(time))
  sql.write(
    `insert into model_waits (call_key, run_id, node, node_key, model, endpoint, reason, refusals, since, gives_up_at, not_before, due_at)
     values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
     on conflict (call_key) do update set node = $3, endpoint = $6, reason = $7, refusals = $8, gives_up_at = $10, not_before = $11, due_at = $12`,
    [key, run.id, node, nodeKey, model, endpoint, reason, refusals, ...times],
  )
}

export function dropWait(sql: Transaction, key: string): void {
  sql.write('delete from model_waits where call_key = $1', [key])
}

/** For a step that is stopped, with those inside it. The key '' stands for the whole run. */
export function dropWaitsWithin({ sql, run }: RunTransaction, nodeKey: string): void {
  sql.write(
    `delete from model_waits where run_id = $1
       and ($2 in ('', node_key) or starts_with(node_key, $2 || '.') or starts_with(node_key, $2 || '['))`,
    [run.id, nodeKey],
  )
}

/** How many other calls look again between two times, of those that have been refused no more often. */
export async function countDue(sql: Sql, key: string, wait: ModelWait, from: number, to: number): Promise<number> {
  const [{ calls = 0 } = {}] = await sql.rows<{ calls: number }>(
    `select count(*) as calls from model_waits
     where endpoint = $1 and due_at between $2 and $3 and refusals <= $4 and call_key <> $5`,
    [wait.endpoint, new Date(from), new Date(to), wait.refusals, key],
  )
  return calls
}

/**
 * Lets the waiting calls go, the nth after √n seconds, so that the load on the provider grows steadily. None goes before
 * its own back-off is over. A row that is locked belongs to a call that is ending.
 */
export async function releaseWaits(sql: Transaction, endpoint: string): Promise<void> {
  const woken = await sql.rows<{ key: string; runId: string; model: string; at: Date }>(
    `with waiting as (
       select call_key, refusals, since, not_before, due_at from model_waits
       where endpoint = $1 and due_at > statement_timestamp() for update skip locked
     ), paced as (
       select call_key, due_at as was_due, greatest(not_before,
         statement_timestamp() + sqrt(row_number() over (order by refusals, since) - 1) * interval '1 second') as at
       from waiting
     ), released as (
       update model_waits set not_before = at, due_at = least(was_due, at) from paced
       where model_waits.call_key = paced.call_key returning paced.*, run_id, model
     ) select call_key as key, run_id as "runId", model, at from released where at < was_due`,
    [endpoint],
  )
  for (const { key, runId, model, at } of woken)
    enqueue(sql, runId, { kind: 'wake', topic: modelTopic(key, model) }, at)
}
