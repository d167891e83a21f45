// Who has been told of which approval. A trigger on `events` adds the jobs that start it all.

import type { ApprovalToSend } from '../core/channels/audience.js'
import { digest } from '../core/values/digest.js'
import type { JsonObject } from '../core/values/json.js'
import { findApproval } from './approvals.js'
import { type Database, json, lockName, type Sql, type Transaction } from './database.js'
import { readHeader } from './runs.js'
import { dropJobs } from './work-queue.js'

/** The task that works out whom an event concerns. */
export const ANNOUNCEMENT = 'announcement'
const DELIVERY = 'channel '
/** Each series slows every fetch of a job, so a channel's notices share a few. */
export const SERIES_PER_CHANNEL = 4

export const deliveryTask = (channel: string): string => DELIVERY + channel

/** Deliveries to a channel that is no longer among these are dropped. */
export function setChannels(database: Database, names: string[]): Promise<void> {
  return database.transaction(async (sql) => {
    lockName(sql, 'belay channels')
    sql.write('delete from channels where name <> all($1)', [names])
    sql.write('insert into channels select unnest($1::text[]) on conflict do nothing', [names])
    dropJobs(sql, DELIVERY, names.map(deliveryTask))
  })
}

export type ApprovalEvent = { seq: number; type: string; data: { approvalId: string; decision?: string } }

export async function findApprovalEvent(sql: Sql, runId: string, seq: number): Promise<ApprovalEvent | undefined> {
  const found = 'select seq, type, data from events where run_id = $1 and seq = $2'
  return (await sql.rows<ApprovalEvent>(found, [runId, seq]))[0]
}

export async function findApprovalToSend(sql: Sql, approvalId: string): Promise<ApprovalToSend | undefined> {
  const found = await findApproval(sql, approvalId)
  return found && { approval: found.approval, run: await readHeader(sql, found.approval.runId) }
}

export type Notice = {
  id: string
  approvalId: string
  channel: string
  recipient: string
  calledBy: number
  toldOf: number
  receipt: JsonObject | null
}

/** `again` asks for the attention of a recipient who has a notice already. */
type Addressee = Pick<Notice, 'channel' | 'recipient'> & { again: boolean }

/** Jobs of one series run one at a time, so two APIs never work on the same notice at once. */
function queueDelivery(sql: Transaction, { id, channel }: Pick<Notice, 'id' | 'channel'>): void {
  const task = deliveryTask(channel)
  const series = `${task} ${Number.parseInt(id.slice(0, 4), 16) % SERIES_PER_CHANNEL}`
  sql.write('select queue_job($1, $2, $3, null, $4)', [task, id, json({ noticeId: id }), series])
}

/** Records whom the event concerns, and queues each notice that has something to send or a message to update. */
export function queueNotices(database: Database, { seq, data }: ApprovalEvent, addressees: Addressee[]): Promise<void> {
  const { approvalId } = data
  return database.transaction(async (sql) => {
    lockName(sql, `belay notices ${approvalId}`)
    for (const { channel, recipient, again } of addressees) {
      sql.write(
        `insert into notices (id, approval_id, channel, recipient, called_by) values ($1, $2, $3, $4, $5)
         on conflict (id) do update set called_by = greatest(notices.called_by, $5) where $6`,
        [digest(approvalId, channel, recipient), approvalId, channel, recipient, seq, again],
      )
    }
    const due = await sql.rows<Notice>(
      `select id, channel from notices join channels on name = channel
       where approval_id = $1 and (called_by > told_of or receipt is not null)`,
      [approvalId],
    )
    for (const notice of due) queueDelivery(sql, notice)
  })
}

const NOTICE = `select id, approval_id as "approvalId", channel, recipient, called_by as "calledBy", told_of as "toldOf",
  receipt from notices`

export async function findNotice(sql: Sql, channel: string, id: string): Promise<Notice | undefined> {
  return (await sql.rows<Notice>(`${NOTICE} where channel = $1 and id = $2`, [channel, id]))[0]
}

export async function saveDelivery(sql: Sql, id: string, toldOf: number, receipt: Notice['receipt']): Promise<void> {
  const values = [id, toldOf, json(receipt ?? undefined)]
  await sql.rows('update notices set told_of = greatest(told_of, $2), receipt = $3 where id = $1', values)
}

export async function addLink(sql: Sql, noticeId: string, hash: string, expiresAt: Date): Promise<void> {
  await sql.rows('insert into notice_links values ($1, $2, $3)', [hash, noticeId, expiresAt])
}

/** Undefined once the link has expired. */
export async function findLinkedNotice(sql: Sql, channel: string, hash: string): Promise<Notice | undefined> {
  const linked = 'select notice_id from notice_links where hash = $2 and expires_at > now()'
  return (await sql.rows<Notice>(`${NOTICE} where channel = $1 and id = (${linked})`, [channel, hash]))[0]
}

/** False if this click has come before. */
export async function recordClick(sql: Sql, noticeId: string, click: string): Promise<boolean> {
  const insert = 'insert into notice_clicks values ($1, $2) on conflict do nothing returning digest'
  return (await sql.rows(insert, [noticeId, click])).length > 0
}
