// An approval's row decides who was first: a call to the API, a signal, its timeout, or the run moving on.

import type { Approval, ApprovalKind, ApprovalStatus } from '../core/contract/approval.js'
import { approvalTopic, type Site } from '../core/engine/site.js'
import { type FollowUp, nextDue } from '../core/gate/follow-up.js'
import type { Proposal } from '../core/gate/terms.js'
import { DECISIONS_OF } from '../core/gate/vote.js'
import type { Viewpoint } from '../core/rules/viewpoint.js'
import { digest } from '../core/values/digest.js'
import type { JsonObject } from '../core/values/json.js'
import { filterColumns, indexVotes } from './approval-index.js'
import { json, type Sql } from './database.js'
import { callDigest } from './effects.js'
import type { RunTransaction } from './run-transaction.js'
import { queueJob } from './work-queue.js'

type Columns = 'id' | 'runId' | 'node' | 'kind' | 'status' | 'createdAt' | 'expiresAt' | 'closedAt'
/**
 * With `nodeGate` and `viewpoint` an edit is judged like the proposal. `typed` is the edit before its schema read it,
 * and `offered` the key of the effect in `earlier`.
 */
type Hidden = { nodeGate?: Proposal['node']; viewpoint?: Viewpoint; typed?: JsonObject; offered?: string }
type Optional = 'accepts' | 'ifRejected' | 'earlier' | 'lastError' | 'remind' | 'escalations' | 'rules' | 'origins'
export type ApprovalBody = Omit<Approval, Columns | Optional> & Partial<Pick<Approval, Optional>> & Hidden

export type ApprovalRow = Pick<Approval, 'id' | 'runId' | 'node' | 'kind' | 'status'> & {
  seq: number
  ordinal: number
  epoch: string
  runAttempt: number
  windingUp: boolean
  body: ApprovalBody
  createdAt: Date
  expiresAt: Date | null
  closedAt: Date | null
}

export const APPROVAL_COLUMNS = `approvals.id, approvals.seq, run_id as "runId", node, kind, approvals.status, ordinal, epoch,
  run_attempt as "runAttempt", body, winding_up as "windingUp",
  approvals.created_at as "createdAt", expires_at as "expiresAt", closed_at as "closedAt"`

export type StoredApproval = { approval: Approval } & Hidden

export function fromRow({
  id,
  runId,
  node,
  kind,
  status,
  body: { nodeGate, viewpoint, typed, offered, ...body },
  ...row
}: ApprovalRow): StoredApproval {
  const times = { createdAt: row.createdAt.toISOString(), expiresAt: row.expiresAt?.toISOString() ?? null }
  const { accepts = DECISIONS_OF[kind], ifRejected = null, earlier = null, lastError = null } = body
  return {
    approval: {
      id,
      runId,
      node,
      kind,
      status,
      remind: null,
      escalations: [],
      rules: [],
      origins: null,
      ...body,
      accepts,
      ifRejected,
      earlier,
      lastError,
      ...times,
      closedAt: row.closedAt?.toISOString() ?? null,
    },
    nodeGate,
    viewpoint,
    offered,
    // Format 1 kept an edit only in its vote.
    typed: typed ?? body.decisions.findLast(({ decision }) => decision === 'edit')?.args,
  }
}

function epochOf({ visit, attempt, round }: Site): string {
  return `${visit}.${attempt}.${round}`
}

function newestFirst({ sql, run }: RunTransaction, subject: string): Promise<ApprovalRow[]> {
  return sql.rows(
    `select ${APPROVAL_COLUMNS} from approvals where run_id = $1 and subject = $2 order by ordinal desc`,
    [run.id, subject],
  )
}

/**
 * `approval` is absent if the subject has to be asked, for the first time or again. `windingUp` marks a question about
 * an effect whose step cannot go on.
 */
export type Standing = Partial<StoredApproval> & { asked: number; windingUp?: boolean }

/**
 * The approval that counts for a subject. An agreement holds for good. Any other end holds only for the attempt that
 * got it, so that a reset meets the same end and a new attempt asks again.
 */
export async function findStanding(transaction: RunTransaction, subject: string, site: Site): Promise<Standing> {
  const { run } = transaction
  const rows = await newestFirst(transaction, subject)
  const ours = rows.find((row) => row.epoch === epochOf(site))
  const outlived = ours?.status === 'cancelled' && ours.runAttempt < run.attempt
  const [latest] = rows
  const holds = latest !== undefined && ['pending', 'approved', 'answered'].includes(latest.status)
  const row = ours !== undefined && !outlived ? ours : holds ? latest : undefined
  return { ...(row && fromRow(row)), asked: rows.length, windingUp: row?.windingUp }
}

/** The subject's last approval, whoever opened it and however it ended. */
export async function findLatest(transaction: RunTransaction, subject: string): Promise<Standing> {
  const rows = await newestFirst(transaction, subject)
  return { ...(rows[0] && fromRow(rows[0])), asked: rows.length, windingUp: rows[0]?.windingUp }
}

/** The node for which the same tool and arguments have been approved, in the run or its forks. That call may not have started. */
export async function findApprovedTwin(
  { sql, run }: RunTransaction,
  call: Pick<Approval, 'tool' | 'args'>,
): Promise<string | undefined> {
  const [twin] = await sql.rows<{ node: string }>('select node from approvals where approved_call = $1 limit 1', [
    callDigest(run.origin, call.tool, call.args),
  ])
  return twin?.node
}

type NewApproval = {
  subject: string
  asked: number
  site: Site
  kind: ApprovalKind
  body: ApprovalBody
  timeoutMs?: number
  windingUp?: boolean
  /** The agent's call that it stands before. */
  callId?: string
}

export function openApproval(
  transaction: RunTransaction,
  { subject, asked, site, kind, body, timeoutMs, windingUp = false, callId }: NewApproval,
): Approval {
  const { sql, run, now } = transaction
  const id = digest(run.id, subject, asked)
  const expiresAt = timeoutMs === undefined ? null : new Date(now.getTime() + timeoutMs)
  const row = {
    id,
    seq: 0,
    runId: run.id,
    node: site.path,
    kind,
    ordinal: asked,
    epoch: epochOf(site),
    runAttempt: run.attempt,
    windingUp,
  }
  const { approval } = fromRow({ ...row, status: 'pending', body, createdAt: now, expiresAt, closedAt: null })
  sql.write(
    `insert into approvals (id, run_id, subject, ordinal, epoch, run_attempt, node, node_key, kind, status, body, created_at, expires_at, winding_up,
       search, approver_lists, parties)
     values ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'pending', $10, $11, $12, $13, $14, $15, $16)`,
    [
      id,
      run.id,
      subject,
      asked,
      row.epoch,
      run.attempt,
      site.path,
      site.key,
      kind,
      json(body),
      now,
      expiresAt,
      windingUp,
      ...filterColumns(approval, run),
    ],
  )
  queueFollowUp(transaction, id, body, now)
  const { title, reason, tool, args } = body
  transaction.emit('approval.requested', site.path, { approvalId: id, kind, title, reason, tool, args, callId })
  return approval
}

export function saveApproval({ sql, run }: RunTransaction, { approval, ...hidden }: StoredApproval): void {
  const { id, runId, node, kind, status, createdAt, expiresAt, closedAt, ...body } = approval
  sql.write(
    `update approvals set status = $2, body = $3, closed_at = $4, approved_call = $5,
       search = $6, approver_lists = $7, parties = $8 where id = $1`,
    [
      id,
      status,
      json({ ...body, ...hidden }),
      closedAt,
      kind === 'tool' && status === 'approved' ? callDigest(run.origin, approval.tool, approval.args) : null,
      ...filterColumns(approval, run),
    ],
  )
  indexVotes(sql, [approval])
}

type Unanswered = Extract<ApprovalStatus, 'expired' | 'superseded' | 'cancelled'>

async function closeWhere(
  transaction: RunTransaction,
  status: Unanswered,
  condition: string,
  value: string,
): Promise<string[]> {
  const closed = await transaction.sql.rows<{ id: string; node: string }>(
    `update approvals set status = $2, closed_at = clock_timestamp() where run_id = $1 and status = 'pending' and (${condition}) returning id, node`,
    [transaction.run.id, status, value],
  )
  for (const { id, node } of closed) transaction.emit('approval.closed', node, { approvalId: id, status })
  return closed.map(({ id }) => id)
}

export async function closeApproval(transaction: RunTransaction, id: string, status: Unanswered): Promise<void> {
  await closeWhere(transaction, status, 'id = $3', id)
}

/** Returns the ids of those that it closed. */
export function closeSubject(transaction: RunTransaction, subject: string): Promise<string[]> {
  return closeWhere(transaction, 'superseded', 'subject = $3', subject)
}

/** Closes the run's open approvals, or those of one node and the nodes inside it. */
export async function closeApprovals(transaction: RunTransaction, status: Unanswered, nodeKey = ''): Promise<void> {
  const inside = `$3 = '' or node_key = $3 or starts_with(node_key, $3 || '.') or starts_with(node_key, $3 || '[')`
  await closeWhere(transaction, status, inside, nodeKey)
}

/** A run that ends keeps its questions about effects that were cut off. */
export async function closeAllButOutcomes(transaction: RunTransaction): Promise<void> {
  await closeWhere(transaction, 'cancelled', 'kind <> $3', 'outcome')
}

/** An open question about an effect stays open when its step cannot go on, and says that approving now runs nothing. */
export function markWindingUp(transaction: RunTransaction, approval: Approval): void {
  saveApproval(transaction, { approval })
  transaction.sql.write('update approvals set winding_up = true where id = $1', [approval.id])
}

/** Has the run's forks, and its source, look again at their open approvals of these subjects. */
export function wakeRelatives({ sql, run }: RunTransaction, subjects: string[]): void {
  sql.write(
    `insert into outbox (run_id, kind, command)
     select run_id, 'wake', json_build_object('kind', 'wake', 'topic', $4 || id) from approvals
     where run_id in (select id from runs where (id = $1 or origin = $1 and forked_from is not null) and id <> $2)
       and subject = any($3) and status = 'pending'`,
    [run.origin, run.id, subjects, approvalTopic('')],
  )
}

export async function pendingApprovalIds({ sql, run }: RunTransaction): Promise<string[]> {
  const rows = await sql.rows<{ id: string }>(`select id from approvals where run_id = $1 and status = 'pending'`, [
    run.id,
  ])
  return rows.map((row) => row.id)
}

export async function findApproval(sql: Sql, id: string): Promise<StoredApproval | undefined> {
  const [row] = await sql.rows<ApprovalRow>(`select ${APPROVAL_COLUMNS} from approvals where id = $1`, [id])
  return row && fromRow(row)
}

export const FOLLOW_UP_TASK = 'approval follow-up'

/** Has an approval looked at when its next reminder or escalation is due, in place of any look that was planned. */
export function queueFollowUp(
  { sql, now }: RunTransaction,
  approvalId: string,
  followUp: FollowUp,
  openedAt: Date,
): void {
  const dueMs = nextDue(followUp, now.getTime() - openedAt.getTime())
  if (dueMs === Infinity) return
  const runAt = new Date(openedAt.getTime() + dueMs)
  queueJob(sql, { task: FOLLOW_UP_TASK, key: approvalId, payload: { approvalId }, runAt })
}
