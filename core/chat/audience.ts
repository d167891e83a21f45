// Who is an end user, and which approvals are theirs.

import type { Approval } from '../contract/approval.js'
import { type ApprovalWithRun, type Decider, viewerOf } from '../gate/viewer.js'
import { standingVotes } from '../gate/vote.js'
import type { Principal } from '../people/principal.js'

/** As a role, it opens the chat routes. In `approvers`, it means the person whose chat it is. */
export const CHAT = 'chat'

/** They reach their own conversations and files, and nothing else. */
export function isEndUser({ roles }: Pick<Principal, 'roles'>): boolean {
  return roles.includes(CHAT) && !roles.some((role) => ['submit', 'approve', 'read', 'admin'].includes(role))
}

/** The other kinds tell of what went wrong inside the run. */
function suitsChat({ kind }: Approval): boolean {
  return kind === 'question' || kind === 'tool' || kind === 'review'
}

/** A gate without `approvers` is for staff. */
export function asksTheChat(approval: Approval): boolean {
  const { kind, approvers } = approval
  if (kind === 'question') return true
  return suitsChat(approval) && approvers.length > 0 && approvers.every((list) => list.includes(CHAT))
}

/** Whether the approval, of a run in the decider's own chat, waits for them. */
export function awaitsInChat(sighting: ApprovalWithRun, decider: Decider): boolean {
  const { approval } = sighting
  if (!asksTheChat(approval)) return suitsChat(approval) && viewerOf(sighting, decider).mine
  return approval.status === 'pending' && !standingVotes(approval.decisions).has(decider.id)
}

export function asksForValue({ kind, schema }: Approval): boolean {
  return kind === 'question' || (kind === 'review' && schema !== null)
}

export function wasDecidedInChat({ decisions }: Approval): boolean {
  return decisions.some(({ via }) => via === 'chat')
}
