// Which events go to which webhook. A trigger on `events` adds a job for each.

import type { JsonObject } from '../core/values/json.js'
import { type Database, lockName, type Sql } from './database.js'
import { dropJobs } from './work-queue.js'

const TASK_PREFIX = 'webhook '
/** A task's name has at most 128 characters. */
export const LONGEST_WEBHOOK_NAME = 128 - TASK_PREFIX.length

export function webhookTask(name: string): string {
  return TASK_PREFIX + name
}

type Subscription = { name: string; events: readonly string[] }

/** Deliveries to a webhook that is no longer among these are dropped. */
export function setSubscriptions(database: Database, subscriptions: Subscription[]): Promise<void> {
  return database.transaction(async (sql) => {
    lockName(sql, 'belay webhooks')
    const names = subscriptions.map(({ name }) => name)
    sql.write('delete from webhooks where name <> all($1)', [names])
    dropJobs(sql, TASK_PREFIX, names.map(webhookTask))
    for (const { name, events } of subscriptions)
      sql.write('insert into webhooks values ($1, $2) on conflict (name) do update set events = $2', [name, events])
  })
}

export type EventId = { runId: string; seq: number }

export type WebhookEvent = EventId & {
  type: string
  node: string | null
  at: Date
  data: JsonObject
  graph: string
  version: string
  metadata: JsonObject
  owner: string
  tenant: string | null
}

/** Finds nothing if the run has been deleted, or the webhook removed. */
export async function findWebhookEvent(
  sql: Sql,
  webhook: string,
  { runId, seq }: EventId,
): Promise<WebhookEvent | undefined> {
  const [delivery] = await sql.rows<WebhookEvent>(
    `select run_id as "runId", events.seq, type, node, at, data, graph, version, metadata, owner, nullif(tenant, '') as tenant
     from events join runs on runs.id = run_id
     where run_id = $1 and events.seq = $2 and exists (select from webhooks where name = $3)`,
    [runId, seq, webhook],
  )
  return delivery
}
