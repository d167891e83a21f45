// Who hears of an approval.

import type { Approval } from '../contract/approval.js'
import type { PersonConfig } from '../contract/channels.js'
import type { Config } from '../contract/config.js'
import { partiesTo, type Submitted } from '../gate/own-run.js'
import { isApprover } from '../gate/vote.js'
import { actorId, ownerOf, personId } from '../people/owner.js'
import { type Principal, principalOfPerson } from '../people/principal.js'
import { covers, type Place } from '../people/scope.js'

/** An approval as it is now, with the run that asks. */
export type ApprovalToSend = { approval: Approval; run: Place & Submitted }

/** A place that a channel can send to: one person's, or one that a tenant's people share. */
export type Recipient = { address: string; graphs?: string[] } & ({ person: PersonConfig } | { tenant: string | null })

/** It changes with the address and with whose it is, so what was sent before is never taken for someone else's. */
export function idOfRecipient(recipient: Recipient): string {
  const { address } = recipient
  if (!('person' in recipient)) return JSON.stringify([address])
  return JSON.stringify([address, recipient.person.tenant ?? null, recipient.person.user])
}

export function principalThrough(config: Config, via: string, { user, name, tenant, roles }: PersonConfig): Principal {
  return principalOfPerson(config, via, { user, displayName: name, tenant, roles })
}

/** Whether their agreement is what the approval waits for. A question waits for its run's owner alone. */
function isAsked(config: Config, voter: Principal, { approval, run }: ApprovalToSend): boolean {
  if (!covers(voter, run) || !isApprover(approval.approvers, voter)) return false
  if (approval.kind === 'question') return ownerOf(voter) === run.owner
  const isOwn = partiesTo(run).includes(ownerOf(voter))
  return voter.roles.includes('approve') && (config.selfApproval || !isOwn)
}

export function mayHear(config: Config, via: string, recipient: Recipient, matter: ApprovalToSend): boolean {
  const { approval, run } = matter
  if (recipient.graphs?.includes(run.graph) === false) return false
  if ('person' in recipient) return isAsked(config, principalThrough(config, via, recipient.person), matter)
  return recipient.tenant === run.tenant && approval.kind !== 'question'
}

/** A vote is `cleared` once the arguments that it was for have been edited. */
export function voteOf({ decisions }: Approval, { user, tenant }: PersonConfig): 'none' | 'stands' | 'cleared' {
  const vote = decisions.findLast((each) => actorId(each) === personId(user, tenant))
  if (vote === undefined) return 'none'
  return vote.cleared ? 'cleared' : 'stands'
}

export function isAwaited(recipient: Recipient, approval: Approval): boolean {
  return approval.status === 'pending' && !('person' in recipient && voteOf(approval, recipient.person) === 'stands')
}
