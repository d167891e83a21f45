// Postgres holds each schedule. Temporal is given only its timing, and reports back each time that it is due.
// Triggers add a job when a schedule gets a new revision, and when it has fired.

import type { Firing, ScheduleRequest } from '../core/contract/schedule.js'
import type { Caller } from '../core/contract/tool.js'
import type { Scope } from '../core/people/scope.js'
import { json, type Sql } from './database.js'
import { filters } from './paging.js'
import { rowsIn } from './scope.js'

export const SYNC_TASK = 'schedule sync'
export const FIRING_TASK = 'schedule firing'
export type ScheduleJob = { name: string }

const FIRINGS_KEPT = 20
const UNFINISHED = `exists (select from runs where id = firings.run_id and state in ('queued', 'active'))`

export type StoredSchedule = {
  name: string
  definition: ScheduleRequest
  /** Who saved it. */
  caller: Caller
  updatedAt: Date
  synced: boolean
  syncError: string | null
  firings: Firing[]
}

const COLUMNS = `name, definition, caller, updated_at as "updatedAt",
  synced_revision = revision as synced, sync_error as "syncError",
  array(
    select json_build_object('at', at, 'status', status, 'runId', run_id, 'reason', reason)
    from firings where schedule = name order by at desc limit ${FIRINGS_KEPT}
  ) as firings`

export async function saveSchedule(sql: Sql, name: string, definition: ScheduleRequest, caller: Caller): Promise<void> {
  await sql.rows(
    `insert into schedules (name, definition, caller, graph, tenant) values ($1, $2, $3, $4, $5)
     on conflict (name) do update set definition = $2, caller = $3, graph = $4, revision = schedules.revision + 1,
       sync_error = null, updated_at = now()`,
    [name, json(definition), json(caller), definition.graph, caller.tenant ?? ''],
  )
}

/** Says whether there was one. */
export async function deleteSchedule(sql: Sql, name: string): Promise<boolean> {
  const deleted = await sql.rows(
    `with forgotten as (delete from firings where schedule = $1)
     update schedules set definition = null, revision = revision + 1
     where name = $1 and definition is not null returning name`,
    [name],
  )
  return deleted.length > 0
}

export async function findSchedule(sql: Sql, name: string): Promise<StoredSchedule | undefined> {
  const text = `select ${COLUMNS} from schedules where name = $1 and definition is not null`
  return (await sql.rows<StoredSchedule>(text, [name]))[0]
}

export function listSchedules(sql: Sql, scope: Scope, after: string, limit: number): Promise<StoredSchedule[]> {
  const { where, values } = filters([...rowsIn(scope), ['name > ?', after]])
  return sql.rows(
    `select ${COLUMNS} from schedules where ${where} and definition is not null order by name limit $${values.length + 1}`,
    [...values, limit],
  )
}

/** The names of those that would start this graph. */
export async function listActiveSchedules(sql: Sql, graph: string): Promise<string[]> {
  const rows = await sql.rows<Pick<StoredSchedule, 'name' | 'definition'>>(
    'select name, definition from schedules where graph = $1 and definition is not null order by name',
    [graph],
  )
  return rows.filter(({ definition }) => !definition.paused).map(({ name }) => name)
}

export async function recordFiring(sql: Sql, name: string, at: string): Promise<void> {
  await sql.rows(
    `insert into firings (schedule, at) select name, $2 from schedules
     where name = $1 and definition is not null for key share on conflict do nothing`,
    [name, at],
  )
}

export type ScheduleRevision = Pick<StoredSchedule, 'name' | 'caller' | 'synced'> & {
  /** Null if it has been deleted, and Temporal has yet to be told. */
  definition: ScheduleRequest | null
  revision: number
}

export async function findRevision(sql: Sql, name: string): Promise<ScheduleRevision | undefined> {
  const [found] = await sql.rows<ScheduleRevision>(
    'select name, definition, caller, revision, synced_revision = revision as synced from schedules where name = $1',
    [name],
  )
  return found
}

/** Does nothing if the schedule has been saved again meanwhile. */
export async function recordSync(sql: Sql, schedule: ScheduleRevision, error?: string): Promise<void> {
  const { name, revision, definition } = schedule
  if (definition === null && error === undefined) {
    await sql.rows('delete from schedules where name = $1 and revision = $2', [name, revision])
    return
  }
  await sql.rows(
    `update schedules set sync_error = $3,
       synced_revision = case when $3::json is null then revision else synced_revision end
     where name = $1 and revision = $2`,
    [name, revision, json(error)],
  )
}

export type PendingFiring = { at: Date; lateMs: number; overlaps: boolean }

export async function nextFiring(sql: Sql, name: string): Promise<PendingFiring | undefined> {
  const [firing] = await sql.rows<PendingFiring>(
    `select at, extract(epoch from now() - at) * 1000 as "lateMs",
       exists (select from firings where schedule = $1 and ${UNFINISHED}) as overlaps
     from firings where schedule = $1 and status = 'pending' order by at limit 1`,
    [name],
  )
  return firing
}

export type FiringOutcome = { status: 'started'; runId: string } | { status: 'skipped' | 'failed'; reason: string }

/** Older firings are dropped, apart from those whose run has not ended. */
export async function settleFiring(sql: Sql, name: string, at: Date, outcome: FiringOutcome): Promise<void> {
  const [runId, reason] = outcome.status === 'started' ? [outcome.runId] : [null, outcome.reason]
  await sql.rows(
    'update firings set status = $3, run_id = (select id from runs where id = $4), reason = $5 where schedule = $1 and at = $2',
    [name, at, outcome.status, runId, json(reason)],
  )
  await sql.rows(
    `delete from firings where schedule = $1 and status <> 'pending' and not ${UNFINISHED}
     and at <= (select at from firings where schedule = $1 order by at desc offset ${FIRINGS_KEPT} limit 1)`,
    [name],
  )
}

/** Each tenant has schedule names of its own. They are stored, and shown to the operator, as `acme/nightly`. */
function prefixOf({ tenant }: Scope): string {
  return tenant === undefined ? '' : `${encodeURIComponent(tenant)}/`
}

export function storedName(scope: Scope, name: string): string {
  return prefixOf(scope) + name
}

export function shownName(scope: Scope, stored: string): string {
  return stored.slice(prefixOf(scope).length)
}
