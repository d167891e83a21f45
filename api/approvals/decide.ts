// The one way that a decision is made, whether it comes over the API, from a chat, from Slack or from a link in an e-mail.

import { asksTheChat, CHAT } from '../../core/chat/audience.js'
import type { Approval, Decision, Vote } from '../../core/contract/approval.js'
import { needsSomeoneElse, OWN_RUN, partiesTo } from '../../core/gate/own-run.js'
import type { VoteRefusal } from '../../core/gate/vote.js'
import { actorId, actorOf } from '../../core/people/owner.js'
import type { Principal } from '../../core/people/principal.js'
import { findApproval } from '../../store/approvals.js'
import { recordDecision } from '../../store/decisions.js'
import { enqueue } from '../../store/outbox.js'
import { withRun } from '../../store/run-transaction.js'
import { requireVisible } from '../access/confine.js'
import { requireRole } from '../access/roles.js'
import type { ApiContext } from '../context.js'
import { notFound, Problem } from '../http/problems.js'
import { giveToRun, requireAddedFiles } from './files.js'

const STATUS_OF: Record<VoteRefusal['code'], number> = {
  already_decided: 409,
  arguments_changed: 409,
  not_an_approver: 403,
  invalid_decision: 422,
}

async function readApproval({ database }: ApiContext, id: string): Promise<Approval> {
  const found = await findApproval(database, id)
  if (found === undefined) throw notFound('approval', id)
  return found.approval
}

type Ballot = { approvalId: string; decision: Decision; via: Vote['via'] }

/** Throws a Problem that says why, if the vote does not count. */
export async function decide(context: ApiContext, voter: Principal, ballot: Ballot): Promise<Approval> {
  const { database, config } = context
  const { approvalId, decision } = ballot
  await requireVisible(database, voter, 'approval', approvalId)
  const asked = await readApproval(context, approvalId)
  const { runId, kind } = asked
  // Like a question, a gate that names the chat is meant for the run's owner, whatever `selfApproval` says.
  const isForChat = ballot.via === 'chat' && asksTheChat(asked)
  await requireRole(database, voter, ['approve'], kind === 'question' || isForChat ? runId : undefined)
  const actor = actorOf(voter)
  const files = await requireAddedFiles(database, voter, asked, decision)
  const decided = await withRun(database, runId, async (transaction) => {
    const isOwn = !isForChat && partiesTo(transaction.run).includes(actorId(actor))
    if (!config.selfApproval && isOwn && needsSomeoneElse(kind, decision)) throw new Problem(403, 'own_run', OWN_RUN)
    const result = await recordDecision(transaction, {
      ...ballot,
      voter: isForChat ? { ...voter, names: [...voter.names, CHAT] } : voter,
      policies: config.policies,
      tools: config.tools,
      hideSecrets: context.hideSecrets,
    })
    if (result !== undefined && 'closed' in result) giveToRun(transaction, voter, files)
    if (result !== undefined && 'closed' in result && result.closed)
      enqueue(transaction.sql, runId, { kind: 'decision', approvalId, decision: decision.decision, by: actor.by })
    return result
  })
  if (decided === undefined) throw notFound('approval', approvalId)
  if ('refusal' in decided) {
    const { code, message, errors } = decided.refusal
    throw new Problem(STATUS_OF[code], code, message, { errors })
  }
  context.deliver()
  return decided.approval
}
