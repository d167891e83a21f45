// What lists of approvals filter by, derived from each approval whenever it is written.

import type { Approval } from '../core/contract/approval.js'
import { partiesTo } from '../core/gate/own-run.js'
import { searchTextOf } from '../core/gate/search.js'
import type { AskingRun } from '../core/gate/viewer.js'
import { voterOf } from '../core/gate/vote.js'
import type { Transaction } from './database.js'

/** A name as a JSON string, which any text column can hold, and in which no two names meet. */
export function quotedName(name: string): string {
  return JSON.stringify(name)
}

/** The values of the columns `search`, `approver_lists` and `parties`. */
export function filterColumns(approval: Approval, run: AskingRun): [string, string, string[]] {
  const lists = approval.approvers.map((list) => list.map(quotedName))
  return [searchTextOf(approval), JSON.stringify(lists), partiesTo(run).map(quotedName)]
}

export function indexVotes(sql: Transaction, approvals: Approval[]): void {
  const votes = approvals.flatMap(({ id, decisions }) => {
    const latest = new Map(decisions.map((vote) => [quotedName(voterOf(vote)), vote]))
    return [...latest].map(([voter, { at, cleared }]) => ({ id, voter, at, stands: !cleared }))
  })
  if (votes.length === 0) return
  sql.write(
    `insert into approval_votes (approval_id, voter, voted_at, stands)
     select * from unnest($1::text[], $2::text[], $3::timestamptz[], $4::boolean[])
     on conflict (approval_id, voter) do update set voted_at = excluded.voted_at, stands = excluded.stands`,
    (['id', 'voter', 'at', 'stands'] as const).map((field) => votes.map((vote) => vote[field])),
  )
}
