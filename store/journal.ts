// One entry for each call. An activity reads it, claims it, acts, and stores the reply. The first reply stored wins.

import type { EventData } from '../core/engine/log.js'
import type { Voters } from '../core/gate/terms.js'
import type { UseLimit } from '../core/loop/lines.js'
import { digest } from '../core/values/digest.js'
import type { Json, JsonObject } from '../core/values/json.js'
import { json, type Sql } from './database.js'
import type { RunHeader, RunTransaction } from './run-transaction.js'
import { withValues } from './values.js'

/** What an effect's claim was for, so that it can be resolved if it is cut off. */
export type ClaimedEffect = {
  /** The path of the node that made the call. */
  node: string
  tool: string
  args: JsonObject
  parsed: boolean
  edited?: boolean
  /** Who had to approve it, and so has to say what became of it. */
  voters?: Voters
  idempotent: boolean
  attempt: string
}

/** A call whose result comes later. The times are the database's, in milliseconds. */
export type PendingCall = {
  until: number
  everyMs?: number
  pollAt?: number
  state?: Json
  editedArgs?: JsonObject
  audit: EventData
}

/** Ends the node key of a call that undoes an effect of that node. */
export const UNDO_SUFFIX = '[undo]'

export function outcomeSubject({ key, number }: Claim): string {
  return digest('outcome', key, number)
}

export type JournalEntry<Reply = unknown> = {
  key: string
  runId: string
  state: 'claimed' | 'released' | 'done'
  claims: number
  failures: number
  /** The claims whose holder went silent. With `newlyLost`, the present one is among them and has yet to be stored. */
  losses: number
  newlyLost: boolean
  /** Its holder has shown a sign of life lately. */
  live: boolean
  /** Its holder can no longer be at work. */
  overdue: boolean
  deadline: Date | null
  effect: ClaimedEffect | null
  called: { node: string; tool: string } | null
  pending: PendingCall | null
  reply: Reply
  /** A tool's result, packed. */
  value: Json
}

const NEWLY_LOST = `state = 'claimed' and lease_until <= clock_timestamp() and last_lost < claims`
const COLUMNS = `key, run_id as "runId", state, claims, failures, effect, called, pending, reply, value, deadline,
  losses + case when ${NEWLY_LOST} then 1 else 0 end as losses, ${NEWLY_LOST} as "newlyLost",
  state = 'claimed' and lease_until > clock_timestamp() as live, deadline <= clock_timestamp() as overdue`

export async function findEntry<Reply>(sql: Sql, key: string): Promise<JournalEntry<Reply> | undefined> {
  const [entry] = await sql.rows<JournalEntry<Reply>>(`select ${COLUMNS} from journal where key = $1`, [key])
  return entry
}

type Traces = {
  run: Pick<RunHeader, 'id' | 'origin'>
  keys: { call: string; result: string; gate: string }
  nodeKey: string
}

/**
 * The execution that is at work on the run, if nothing has been tried or asked about the call and its node has no
 * effect open. That is the usual case, and this one statement then stands for all the others.
 */
export async function untouchedUnder(sql: Sql, { run, keys, nodeKey }: Traces): Promise<string | undefined> {
  const [found] = await sql.rows<{ execution: string }>(
    `select execution from runs where id = $1 and state = 'active' and not paused
       and not exists (select from journal where key in ($2, $3))
       and not exists (select from approvals where run_id = $1 and subject = $4)
       and not exists (select from journal where origin = $5 and node_key = $6 and state = 'claimed' and effect is not null)`,
    [run.id, keys.call, keys.result, keys.gate, run.origin, nodeKey],
  )
  return found?.execution
}

/** The effects of a node that were started and have no known outcome. */
export function findOpenEffects({ sql, run }: RunTransaction, nodeKey: string): Promise<JournalEntry[]> {
  return sql.rows(
    `select ${COLUMNS} from journal where origin = $1 and node_key = $2 and state = 'claimed' and effect is not null order by created_at`,
    [run.origin, nodeKey],
  )
}

/**
 * The run's own effects and pending calls without a known outcome, in a node and in the nodes inside it. The key ''
 * stands for the whole run. Calls that undo are left to the undo that they belong to.
 */
export function findOpenCallsWithin({ sql, run }: RunTransaction, nodeKey: string): Promise<JournalEntry[]> {
  return sql.rows(
    `select ${COLUMNS} from journal where origin = $1 and run_id = $2 and state = 'claimed'
       and (effect is not null or pending is not null) and right(node_key, length($4)) <> $4
       and ($3 in ('', node_key) or starts_with(node_key, $3 || '.') or starts_with(node_key, $3 || '[')) order by created_at`,
    [run.origin, run.id, nodeKey, UNDO_SUFFIX],
  )
}

/** The tool calls that an agent's call ids led to. */
export function findByCallIds<Reply>(
  sql: Sql,
  origin: string,
  ids: string[],
): Promise<(JournalEntry<Reply> & { callId: string })[]> {
  return sql.rows(
    `select ${COLUMNS}, call_id as "callId" from journal where origin = $1 and call_id = any($2) order by created_at`,
    [origin, ids],
  )
}

/** How many calls are using what a limit protects. */
export async function countUsers(sql: Sql, { line, strict = false }: UseLimit): Promise<number> {
  const [{ users = 0 } = {}] = await sql.rows<{ users: number }>(
    `select count(*) as users from journal where state = 'claimed' and $1 = any(resources)
       and (lease_until > clock_timestamp() or $2 and deadline > clock_timestamp())`,
    [line, strict],
  )
  return users
}

export type Claim = { key: string; number: number }
type Claiming = {
  key: string
  nodeKey: string
  /** The entry as it was just read. The claim fails if it has changed since. */
  seen: JournalEntry | undefined
  leaseMs: number
  deadlineMs: number
  limits: UseLimit[]
  effect?: ClaimedEffect
  called?: JournalEntry['called']
  callId?: string
}

const CLAIM = `insert into journal (key, origin, run_id, node_key, state, claims, lease_until, deadline, resources, effect, call_id, called)
  values ($1, $2, $3, $4, 'claimed', 1, clock_timestamp() + $5 * interval '1 ms', clock_timestamp() + $6 * interval '1 ms', $7, $8, $9, $10)`
const CLAIM_AGAIN = `${CLAIM}
  on conflict (key) do update set state = 'claimed', claims = journal.claims + 1, run_id = excluded.run_id,
    lease_until = excluded.lease_until, deadline = excluded.deadline, resources = excluded.resources,
    effect = excluded.effect, call_id = excluded.call_id, called = excluded.called, pending = null
  where journal.state = $11 and journal.claims = $12
  returning claims`

/** The run's lock keeps its own calls apart, but a fork shares effects with other runs. */
export async function claim({ sql, run }: RunTransaction, claiming: Claiming): Promise<Claim | undefined> {
  const { key, seen, nodeKey, leaseMs, deadlineMs, effect, callId } = claiming
  const resources = claiming.limits.map(({ line }) => line)
  const values = [
    key,
    run.origin,
    run.id,
    nodeKey,
    leaseMs,
    deadlineMs,
    resources,
    json(effect),
    callId,
    json(claiming.called),
  ]
  if (seen === undefined && effect === undefined) {
    sql.write(CLAIM, values)
    return { key, number: 1 }
  }
  const [claimed] = await sql.rows<{ claims: number }>(CLAIM_AGAIN, [...values, seen?.state, seen?.claims])
  return claimed && { key, number: claimed.claims }
}

/** Says which of the claims belong to runs that have ended, so that their calls can be stopped. */
export async function renewLeases(sql: Sql, claims: Claim[], leaseMs: number): Promise<string[]> {
  const renewed = await sql.rows<{ key: string; wanted: boolean }>(
    `update journal set lease_until = clock_timestamp() + $3 * interval '1 ms'
     where key = any(array(
       select key from journal where state = 'claimed' and lease_until is not null
         and (key, claims) in (select * from unnest($1::text[], $2::int[])) for update skip locked
     ))
     returning key, right(node_key, length($4)) = $4
       or exists (select from runs where runs.id = run_id and runs.state in ('queued', 'active')) as wanted`,
    [claims.map(({ key }) => key), claims.map(({ number }) => number), leaseMs, UNDO_SUFFIX],
  )
  return renewed.flatMap(({ key, wanted }) => (wanted ? [] : [key]))
}

const STILL_CLAIMED = `key = $1 and claims = $2 and state = 'claimed'`

export async function stillHolds(sql: Sql, { key, number }: Claim): Promise<boolean> {
  return (await sql.rows(`select from journal where ${STILL_CLAIMED}`, [key, number])).length > 0
}

/** The call certainly had no effect, and may be claimed again. Says whether the claim was still held. */
export async function release(sql: Sql, { key, number }: Claim, failures: number): Promise<boolean> {
  const released = await sql.rows(
    `update journal set state = 'released', failures = $3 where ${STILL_CLAIMED} returning key`,
    [key, number, failures],
  )
  return released.length > 0
}

/** The call was cut off. The claim stands until somebody finds out what happened. `stray` says that it still runs. */
export async function abandon(sql: Sql, { key, number }: Claim, failures: number, stray: boolean): Promise<void> {
  await sql.rows(
    `update journal set lease_until = null, failures = $3, resources = case when $4 then resources else null end where ${STILL_CLAIMED}`,
    [key, number, failures, stray],
  )
}

export function countLoss({ sql }: RunTransaction, { key, claims }: JournalEntry): void {
  sql.write('update journal set losses = losses + 1, last_lost = $2 where key = $1 and last_lost < $2', [key, claims])
}

/** The node's next attempt has all of its tries again. */
export function forgetFailures({ sql }: RunTransaction, key: string): void {
  sql.write('update journal set failures = 0, losses = 0 where key = $1', [key])
}

type Storing = { key: string; nodeKey: string; reply: unknown; value?: Json; callId?: string }

/** Says whether this reply was the first. */
export async function storeReply({ sql, run }: { sql: Sql; run: RunHeader }, storing: Storing): Promise<boolean> {
  const stored = await sql.rows(
    `insert into journal (key, origin, run_id, node_key, state, reply, value, call_id) values ($1, $2, $3, $4, 'done', $5, $6, $7)
     on conflict (key) do update set state = 'done', reply = excluded.reply, value = excluded.value, resources = null, effect = null, pending = null
     where journal.state <> 'done' returning key`,
    [storing.key, run.origin, run.id, storing.nodeKey, json(storing.reply), json(storing.value), storing.callId],
  )
  return stored.length > 0
}

/** `text` is what an agent reads before the value. */
export async function readResults(sql: Sql, keys: string[]): Promise<Map<string, { value: Json; text?: string }>> {
  if (keys.length === 0) return new Map()
  const rows = await sql.rows<{ key: string; origin: string; value: Json; reply: { text?: string } | null }>(
    'select key, origin, value, reply from journal where key = any($1)',
    [keys],
  )
  return new Map((await withValues(sql, rows)).map(({ key, value, reply }) => [key, { value, text: reply?.text }]))
}
