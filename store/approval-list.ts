// Lists of approvals, each with what its run says of it.

import type { ApprovalKind, ApprovalOrder, ApprovalStatus } from '../core/contract/approval.js'
import type { Page } from '../core/contract/values.js'
import { searchWordsOf } from '../core/gate/search.js'
import type { ApprovalWithRun, AskingRun, Decider } from '../core/gate/viewer.js'
import type { Scope } from '../core/people/scope.js'
import { quotedName } from './approval-index.js'
import { APPROVAL_COLUMNS, type ApprovalRow, fromRow } from './approvals.js'
import type { Sql } from './database.js'
import { type Condition, filters, paginate } from './paging.js'
import { runsIn } from './scope.js'

export type ApprovalFilter = {
  status?: ApprovalStatus
  runId?: string
  kind?: ApprovalKind
  graph?: string
  tenant?: string
  owners?: string[]
  search?: string
  since?: Date
  until?: Date
  /** Only those that wait for this one's vote. */
  awaiting?: Decider
  /** Only those that this voter has voted on. Dates and the order then go by their vote. */
  votedBy?: string
}
type ApprovalPaging = { order?: ApprovalOrder; after?: string; limit: number }

type Row = ApprovalRow & AskingRun & { now: Date; votedAt?: Date }

const COLUMNS = `${APPROVAL_COLUMNS}, graph, owner, nullif(tenant, '') as tenant, submitter,
  former_submitters as "formerSubmitters", caller, now()`
const WITH_RUNS = 'approvals join runs on runs.id = run_id'

function toApprovalWithRun({
  graph,
  owner,
  tenant,
  submitter,
  formerSubmitters,
  caller,
  now,
  ...row
}: Row): ApprovalWithRun {
  return { approval: fromRow(row).approval, run: { graph, owner, tenant, submitter, formerSubmitters, caller }, now }
}

/** `mine` of core/gate/viewer.ts. */
function awaits({ id, names, approves, owners, selfApproval }: Decider): Condition[] {
  const voter = quotedName(id)
  return [
    [
      `approvals.status = 'pending' and (expires_at is null or expires_at > now())
       and not exists (select from approval_votes as own where own.approval_id = approvals.id and own.voter = ? and own.stands)`,
      voter,
    ],
    [`kind = 'question' and owner = any(?)`, approves ? undefined : owners],
    [`(kind <> 'question' or owner !~ '^(user:|tenant:[^/]*/user:)' or owner = any(?))`, owners],
    [
      `(approver_lists = '[]'
        or not exists (select from jsonb_array_elements(approver_lists) as list where not jsonb_exists_any(list, ?)))`,
      names.map(quotedName),
    ],
    [`(kind = 'question' or ? <> all(parties))`, selfApproval ? undefined : voter],
  ]
}

function patternsOf(search = ''): string[] | undefined {
  const patterns = searchWordsOf(search).map((word) => `%${word.replace(/[\\%_]/g, '\\$&')}%`)
  return patterns.length === 0 ? undefined : patterns
}

function selection(scope: Scope, filter: ApprovalFilter): { from: string; conditions: Condition[] } {
  const { votedBy, awaiting } = filter
  const date = votedBy === undefined ? 'approvals.created_at' : 'voted_at'
  return {
    from: votedBy === undefined ? WITH_RUNS : `${WITH_RUNS} join approval_votes on approval_id = approvals.id`,
    conditions: [
      ...runsIn(scope),
      ...(awaiting === undefined ? [] : awaits(awaiting)),
      ['voter = ?', votedBy && quotedName(votedBy)],
      ['approvals.status = ?', filter.status],
      ['run_id = ?', filter.runId],
      ['kind = ?', filter.kind],
      ['graph = ?', filter.graph],
      ['tenant = ?', filter.tenant],
      ['owner = any(?)', filter.owners],
      [`${date} >= ?`, filter.since],
      [`${date} < ?`, filter.until],
      ['search like all(?)', patternsOf(filter.search)],
      // An eval's script answers the gates of its trials.
      ['(purpose is null or ?)', filter.runId === undefined ? false : undefined],
    ],
  }
}

/** How a list is sorted, and how a cursor names a place in it. */
type Sorting = {
  keys: string[]
  usual: ApprovalOrder
  cursor: RegExp
  cursorOf(row: Row): string
  /** The values of `keys` at the cursor `?`. */
  place: string
}

const AS_ASKED: Sorting = {
  keys: ['approvals.seq'],
  usual: 'oldest',
  cursor: /^\d{1,18}$/,
  cursorOf: ({ seq }) => String(seq),
  place: '?::bigint',
}
const AS_VOTED: Sorting = {
  keys: ['voted_at', 'approval_id'],
  usual: 'newest',
  cursor: /^\d{1,15}\.\w{1,100}$/,
  cursorOf: ({ votedAt, id }) => `${votedAt?.getTime()}.${id}`,
  place: `timestamptz 'epoch' + split_part(?, '.', 1)::bigint * interval '1 ms', split_part(?, '.', 2)`,
}

function sortingOf({ votedBy }: ApprovalFilter): Sorting {
  return votedBy === undefined ? AS_ASKED : AS_VOTED
}

export function isCursorOf(filter: ApprovalFilter, after: string): boolean {
  return sortingOf(filter).cursor.test(after)
}

/** By default oldest first, as an inbox is worked off, but a voter's own past newest first. */
export async function listApprovals(
  sql: Sql,
  scope: Scope,
  query: ApprovalFilter & ApprovalPaging,
): Promise<Page<ApprovalWithRun>> {
  const { keys, usual, place, cursorOf } = sortingOf(query)
  const [beyond, direction] = (query.order ?? usual) === 'oldest' ? ['>', 'asc'] : ['<', 'desc']
  const { from, conditions } = selection(scope, query)
  const { where, values } = filters([...conditions, [`(${keys.join()}) ${beyond} (${place})`, query.after]])
  const found = await sql.rows<Row>(
    `select ${COLUMNS}${query.votedBy === undefined ? '' : ', voted_at as "votedAt"'} from ${from} where ${where}
     order by ${keys.map((key) => `${key} ${direction}`).join()} limit $${values.length + 1}`,
    [...values, query.limit + 1],
  )
  const { rows, next } = paginate(found, query.limit, cursorOf)
  return { data: rows.map(toApprovalWithRun), next }
}

export async function countApprovals(sql: Sql, scope: Scope, filter: ApprovalFilter): Promise<number> {
  const { from, conditions } = selection(scope, filter)
  const { where, values } = filters(conditions)
  const [row] = await sql.rows<{ count: number }>(`select count(*) from ${from} where ${where}`, values)
  return row?.count ?? 0
}

export async function findApprovalWithRun(sql: Sql, id: string): Promise<ApprovalWithRun | undefined> {
  const [row] = await sql.rows<Row>(`select ${COLUMNS} from ${WITH_RUNS} where approvals.id = $1`, [id])
  return row && toApprovalWithRun(row)
}

/** Those that an earlier release has stored, and that filters cannot find yet. */
export async function listUnindexed(
  sql: Sql,
  after: number,
  limit: number,
): Promise<(ApprovalWithRun & { seq: number })[]> {
  const rows = await sql.rows<Row>(
    `select ${COLUMNS} from approvals, lateral (select graph, owner, tenant, submitter, former_submitters, caller from runs where id = run_id offset 0) as run
     where search is null and seq > $1 order by seq limit $2`,
    [after, limit],
  )
  return rows.map((row) => ({ ...toApprovalWithRun(row), seq: row.seq }))
}
