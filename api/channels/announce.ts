// Turns an event into one job for each recipient, so that one who cannot be reached holds up nobody else.

import { idOfRecipient, isAwaited, mayHear, type Recipient, voteOf } from '../../core/channels/audience.js'
import type { Approval } from '../../core/contract/approval.js'
import { type ApprovalEvent, findApprovalEvent, findApprovalToSend, queueNotices } from '../../store/channels.js'
import type { ApiContext } from '../context.js'
import type { LoadedChannel } from './load.js'

/** Whether a recipient who has been told before is told again. */
function isToldAgain({ type, data }: ApprovalEvent, recipient: Recipient, approval: Approval): boolean {
  if (type === 'approval.reminded') return true
  // New approvers in a shared place would not notice that a card has changed.
  if (!('person' in recipient)) return type === 'approval.escalated'
  return data.decision === 'edit' && voteOf(approval, recipient.person) === 'cleared'
}

export async function announce(
  { database, config }: ApiContext,
  channels: LoadedChannel[],
  runId: string,
  seq: number,
): Promise<void> {
  const event = await findApprovalEvent(database, runId, seq)
  const toSend = event && (await findApprovalToSend(database, event.data.approvalId))
  if (event === undefined || toSend === undefined) return
  const { approval, run } = toSend
  const addressees = channels
    .filter(({ config: { graphs } }) => graphs?.includes(run.graph) ?? true)
    .flatMap(({ config: { type }, context, channel }) =>
      channel.recipients
        .filter((recipient) => isAwaited(recipient, approval) && mayHear(config, type, recipient, toSend))
        .map((recipient) => ({
          channel: context.name,
          recipient: idOfRecipient(recipient),
          again: isToldAgain(event, recipient, approval),
        })),
    )
  await queueNotices(database, event, addressees)
}
