// What people send to a run: events for its wait nodes, and messages for its agents. Both keep until they are taken.

import {
  answeredIn,
  approvalTopic,
  callbackTopic,
  eventTopic,
  type Inbox,
  TIMER_TOPIC,
  workerTopic,
} from '../core/engine/site.js'
import { modelInTopic } from '../core/loop/outage.js'
import type { Actor } from '../core/people/owner.js'
import type { Json } from '../core/values/json.js'
import { pendingApprovalIds } from './approvals.js'
import { pendingKeys } from './callbacks.js'
import { json, type Sql } from './database.js'
import { enqueue } from './outbox.js'
import type { RunTransaction } from './run-transaction.js'

const INSERT = 'insert into inbox (run_id, kind, name, data) values ($1, $2, $3, $4)'

/** `id` makes a repeated request a no-op. */
export type Sender = { actor: Actor; id?: string }

async function isRepeat(transaction: RunTransaction, { id }: Sender): Promise<boolean> {
  return id !== undefined && (await transaction.seen([id])).has(id)
}

export async function postEvent(transaction: RunTransaction, name: string, data: Json, sender: Sender): Promise<void> {
  if (await isRepeat(transaction, sender)) return
  const { sql, run } = transaction
  sql.write(INSERT, [run.id, 'event', name, json(data)])
  enqueue(sql, run.id, { kind: 'wake', topic: eventTopic(name) })
  transaction.emit('signal.received', null, { name, data, ...sender.actor }, { id: sender.id })
  if (run.waitingOn?.includes(eventTopic(name))) transaction.markBusy()
}

/** The oldest event of that name that no node has taken. */
export async function takeEvent({ sql, run }: RunTransaction, name: string): Promise<{ data: Json } | undefined> {
  const [event] = await sql.rows<{ data: Json }>(
    `update inbox set taken = true
     where id = (select min(id) from inbox where run_id = $1 and kind = 'event' and name = $2 and not taken) returning data`,
    [run.id, name],
  )
  return event
}

export async function readInbox(transaction: RunTransaction): Promise<Inbox> {
  const [open, calls, events] = await Promise.all([
    pendingApprovalIds(transaction),
    pendingKeys(transaction),
    transaction.sql.rows<{ name: string }>(
      `select distinct name from inbox where run_id = $1 and kind = 'event' and not taken`,
      [transaction.run.id],
    ),
  ])
  return {
    open: [...open.map(approvalTopic), ...calls.map(callbackTopic)],
    arrived: events.map(({ name }) => eventTopic(name)),
  }
}

/** Nothing in the run can move but by these topics. It is idle only if none has had its answer in the meantime. */
export async function markIdle(transaction: RunTransaction, topics: string[]): Promise<void> {
  if (answeredIn(await readInbox(transaction), topics).length > 0) return
  const { run } = transaction
  // Like a timer, a wait for a provider or a worker ends without anybody's help.
  const endsByItself = (topic: string): boolean =>
    topic === TIMER_TOPIC || topic.startsWith(workerTopic('')) || modelInTopic(topic) !== undefined
  const idle = topics.some(endsByItself) ? 'timer' : 'people'
  if (idle === 'people' && run.idle !== idle) transaction.emit('run.waiting', null, { on: topics })
  run.idle = idle
  run.waitingOn = topics.filter((topic) => topic.startsWith(eventTopic('')))
}

/** Without `node`, the message is for whichever agent next takes a turn. */
export async function postMessage(
  transaction: RunTransaction,
  text: string,
  node: string | undefined,
  sender: Sender,
): Promise<void> {
  if (await isRepeat(transaction, sender)) return
  transaction.sql.write(INSERT, [transaction.run.id, 'message', node, json(text)])
  transaction.run.unreadMessages++
  transaction.emit('message.received', node ?? null, { text, ...sender.actor }, { id: sender.id })
}

type InboxMessage = { id: number; text: string }

export function unreadMessages(sql: Sql, runId: string, path: string): Promise<InboxMessage[]> {
  return sql.rows(
    `select id, data as text from inbox where run_id = $1 and kind = 'message' and not taken and (name is null or name = $2) order by id`,
    [runId, path],
  )
}

export async function markRead(transaction: RunTransaction, path: string, messages: InboxMessage[]): Promise<void> {
  if (messages.length === 0) return
  const ids = messages.map((message) => message.id)
  const taken = await transaction.sql.rows(
    'update inbox set taken = true where id = any($1) and not taken returning id',
    [ids],
  )
  transaction.run.unreadMessages -= taken.length
  transaction.emit('message.delivered', path, { count: ids.length })
}

/** The first event of each name that the run was sent. */
export async function firstEventsByName(sql: Sql, runId: string): Promise<Record<string, Json>> {
  const rows = await sql.rows<{ name: string; data: Json }>(
    `select distinct on (name) name, data from inbox where run_id = $1 and kind = 'event' order by name, id`,
    [runId],
  )
  return Object.fromEntries(rows.map(({ name, data }) => [name, data]))
}
