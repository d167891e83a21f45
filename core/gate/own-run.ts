// With `selfApproval` off, people may not approve what their own runs ask for.

import type { ApprovalKind, Decision } from '../contract/approval.js'
import type { Caller } from '../contract/tool.js'
import { personId } from '../people/owner.js'

export const OWN_RUN = 'This run is the voter’s own, and selfApproval is off. Someone else has to decide.'

/** `formerSubmitters` started the runs that it was forked from. */
export type Submitted = { submitter: string; formerSubmitters: string[]; caller: Caller }

/** Whoever started the run or one that it was forked from, and the person that it is for. */
export function partiesTo({ submitter, formerSubmitters, caller: { user, tenant } }: Submitted): string[] {
  return [submitter, ...formerSubmitters, ...(user === undefined ? [] : [personId(user, tenant)])]
}

/** A run's own parties may always answer its questions, and stop what it proposes. */
export function needsSomeoneElse(kind: ApprovalKind, { decision }: Decision): boolean {
  return kind !== 'question' && decision !== 'reject'
}
