// What happens to an approval that nobody decides: its approvers are reminded, and more people are let in.

import type { Approval, Escalation } from '../contract/approval.js'
import { formatDuration, parseDuration } from '../values/duration.js'
import { distinctValues } from '../values/json.js'

/** The approvers now, and all that they will be. Times count from when the approval was opened. */
export type FollowUp = Pick<Approval, 'approvers'> & Partial<Pick<Approval, 'remind' | 'escalations'>>

const MOST_REMINDERS = 50

const msOf = (duration: string | null | undefined): number => parseDuration(duration) ?? Infinity

function approversAfter({ approvers, escalations = [] }: FollowUp, ms: number): string[][] {
  return escalations.findLast(({ after }) => msOf(after) <= ms)?.approvers ?? approvers
}

/** As it stands `ms` after it was opened. */
export function advance(followUp: FollowUp, ms: number): Pick<Approval, 'approvers' | 'escalations'> {
  const escalations = (followUp.escalations ?? []).filter(({ after }) => msOf(after) > ms)
  return { approvers: approversAfter(followUp, ms), escalations }
}

/** Every list has to be met at all times, so one gate's escalation never widens another gate's list. */
export function joinFollowUps(parts: FollowUp[]): FollowUp {
  const listsAfter = (ms: number): string[][] => distinctValues(parts.flatMap((part) => approversAfter(part, ms)))
  const times = new Set(parts.flatMap(({ escalations = [] }) => escalations.map(({ after }) => msOf(after))))
  const escalations = [...times]
    .sort((one, other) => one - other)
    .map((ms): Escalation => ({ after: formatDuration(ms), approvers: listsAfter(ms) }))
  const remindMs = Math.min(...parts.map(({ remind }) => msOf(remind)))
  return {
    approvers: listsAfter(-1),
    ...(remindMs < Infinity && { remind: formatDuration(remindMs) }),
    ...(escalations.length > 0 && { escalations }),
  }
}

/** How many reminders have come due by then. */
export function remindersAfter({ remind }: FollowUp, ms: number): number {
  return Math.min(Math.floor(ms / msOf(remind)), MOST_REMINDERS)
}

/** When something is next due, counted like `ms`. Infinite if nothing is. */
export function nextDue(followUp: FollowUp, ms: number): number {
  const reminders = remindersAfter(followUp, ms)
  const reminder = reminders < MOST_REMINDERS ? (reminders + 1) * msOf(followUp.remind) : Infinity
  return Math.min(reminder, msOf(followUp.escalations?.[0]?.after))
}
