// The lines in which calls wait. A call leaves its line only once it has been invited, or with its step, so a workflow
// that waits for a call's turn is always told of it.

import type { Amount } from '../core/loop/budget.js'
import type { Needs, UseLimit } from '../core/loop/lines.js'
import { json, type Sql } from './database.js'
import type { RunTransaction } from './run-transaction.js'

/** How long room is kept for a call whose turn has come. */
const INVITATION_SECONDS = 5
const LONGEST_PAUSE_SECONDS = 300

const MAY_BE_INVITED = `due_at <= statement_timestamp()
  and exists (select from runs where runs.id = run_id and not paused offset 0)`

/** A line as users see it. */
export const LIMIT_AND_NAME = `split_part(line, ':', 1) as "limit", substring(line from '^(?:model|tool):(.*)') as name`

/** Room that is kept for a call which has been invited and has yet to come. */
export type Hold = Amount & { holds: string[] }

/** Those of all other calls, in any of the lines. */
export function findHolds({ sql, run }: RunTransaction, ticket: string, lines: string[]): Promise<Hold[]> {
  return sql.rows(
    `select holds, held_tokens as tokens, held_usd as usd from queued_calls
     where invited_until > statement_timestamp() and holds && $3 and (run_id, ticket) <> ($1, $2)`,
    [run.id, ticket, lines],
  )
}

/** Those of the lines in which a call is waiting to be invited. */
export async function findOccupied(sql: Sql, lines: string[]): Promise<string[]> {
  const occupied = await sql.rows<{ name: string }>(
    `select name from unnest($1::text[]) as name where exists (
       select from queued_calls where line = name and invited_until is null and ${MAY_BE_INVITED} offset 0
     )`,
    [lines],
  )
  return occupied.map(({ name }) => name)
}

type QueuedCall = {
  line: string
  invited: boolean
  due: boolean
  limits: UseLimit[]
  cost: Omit<Needs, 'limits'>
}

export async function findQueued({ sql, run }: RunTransaction, ticket: string): Promise<QueuedCall | undefined> {
  const [call] = await sql.rows<QueuedCall>(
    `select line, limits, cost, invited_until is not null as invited, due_at <= statement_timestamp() as due
     from queued_calls where run_id = $1 and ticket = $2`,
    [run.id, ticket],
  )
  return call
}

const CURRENT_ROUND = `coalesce((
  select round from queued_calls where line = $3 and tenant = $4 and ${MAY_BE_INVITED} order by round limit 1
), 0)`
const UNINVITED = `due_at = '-infinity', invitations = 0, invited_until = null`

/** No call joins the round that is being served, so each round comes to an end. */
export function joinLine({ sql, run }: RunTransaction, ticket: string, line: string, { limits, ...cost }: Needs): void {
  sql.write(
    `insert into queued_calls (run_id, ticket, line, tenant, limits, cost, round) values ($1, $2, $3, $4, $5, $6,
       1 + greatest(${CURRENT_ROUND}, (select max(round) filter (where line = $3) from queued_calls where run_id = $1)))`,
    [run.id, ticket, line, run.tenant ?? '', json(limits), json(cost)],
  )
}

/** For a call that has waited already. It keeps its place in the same line, and goes to the front of another. */
export function moveToLine(
  { sql, run }: RunTransaction,
  ticket: string,
  line: string,
  { limits, ...cost }: Needs,
): void {
  sql.write(
    `update queued_calls set line = $3, round = case when line = $3 then round else ${CURRENT_ROUND} end,
       limits = $5, cost = $6, ${UNINVITED} where run_id = $1 and ticket = $2`,
    [run.id, ticket, line, run.tenant ?? '', json(limits), json(cost)],
  )
}

/** A call has come with other limits than it waited under, so a deploy has changed them for those behind it too. */
export function replaceLimits(sql: Sql, { line, limits }: QueuedCall, present: UseLimit[]): Promise<unknown> {
  return sql.rows(
    `update queued_calls set limits = $3 where (run_id, ticket) in (
       select run_id, ticket from queued_calls where line = $1 and limits = $2 for update skip locked
     )`,
    [line, json(limits), json(present)],
  )
}

export function invite({ sql, run }: RunTransaction, ticket: string, { holds, tokens, usd }: Hold): void {
  sql.write(
    `update queued_calls set holds = $3, held_tokens = $4, held_usd = $5, invitations = invitations + 1,
       invited_until = statement_timestamp() + interval '${INVITATION_SECONDS} seconds',
       due_at = statement_timestamp()
         + least(${LONGEST_PAUSE_SECONDS}, ${INVITATION_SECONDS} * 2 ^ least(invitations + 1, 10)) * interval '1 second'
     where run_id = $1 and ticket = $2`,
    [run.id, ticket, holds, tokens, usd],
  )
}

/** Gives the lines in which room was kept for it. */
export async function useInvitation(sql: Sql, runId: string, ticket: string): Promise<string[]> {
  const [used] = await sql.rows<Pick<Hold, 'holds'>>(
    'delete from queued_calls where run_id = $1 and ticket = $2 and invited_until is not null returning holds',
    [runId, ticket],
  )
  return used?.holds ?? []
}

export async function listTickets(sql: Sql, runId: string): Promise<string[]> {
  const calls = await sql.rows<{ ticket: string }>('select ticket from queued_calls where run_id = $1', [runId])
  return calls.map(({ ticket }) => ticket)
}

/** For a workflow that takes the run over. It has not heard the invitations so far, so they are made again. */
export function reclaimTickets({ sql, run }: RunTransaction): Promise<string[]> {
  sql.write(`update queued_calls set ${UNINVITED} where run_id = $1 and invited_until is not null`, [run.id])
  return listTickets(sql, run.id)
}

/** For a step that is stopped, with those inside it. The key '' stands for the whole run. */
export function dropQueuedWithin({ sql, run }: RunTransaction, nodeKey: string): void {
  sql.write(
    `delete from queued_calls where run_id = $1
       and ($2 = '' or starts_with(ticket, $2 || '/') or starts_with(ticket, $2 || '.') or starts_with(ticket, $2 || '['))`,
    [run.id, nodeKey],
  )
}

type Next = { runId: string; ticket: string }

/** Tenants take turns in the order of their names. */
export async function findNext(sql: Sql, line: string): Promise<Next | undefined> {
  const firstOf = (side: string): string => `(
    select run_id as "runId", ticket from queued_calls
    where line = $1 and tenant ${side} coalesce((select tenant from line_tenants where line = $1), '') and ${MAY_BE_INVITED}
    order by tenant, round, seq limit 1
  )`
  return (await sql.rows<Next>(`${firstOf('>')} union all ${firstOf('<=')} limit 1`, [line]))[0]
}

export function noteTenantServed({ sql, run }: RunTransaction, line: string): void {
  sql.write(
    'insert into line_tenants values ($1, $2) on conflict (line) do update set tenant = $2 where line_tenants.tenant <> $2',
    [line, run.tenant ?? ''],
  )
}

/** It jumps from one line to the next in the index, so its cost does not grow with their length. */
export async function listLines(sql: Sql): Promise<string[]> {
  const lines = await sql.rows<{ name: string }>(
    `with recursive lines (name) as (
       select min(line) from queued_calls
       union all
       select (select min(line) from queued_calls where line > name) from lines where name is not null
     ) select name from lines where name is not null`,
    [],
  )
  return lines.map(({ name }) => name)
}
