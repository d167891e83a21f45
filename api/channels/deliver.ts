// Brings one recipient up to date with an approval as it is now, so the order and the number of jobs do not matter.

import { idOfRecipient, isAwaited, mayHear } from '../../core/channels/audience.js'
import { findApprovalToSend, findNotice, type Notice, saveDelivery } from '../../store/channels.js'
import type { Outcome } from '../work/task.js'
import { Refused, TooSoon } from './channel.js'
import type { LoadedChannel } from './load.js'

async function bringUpToDate({ config: { type }, context, channel }: LoadedChannel, notice: Notice): Promise<void> {
  const { database, config, log } = context
  const toSend = await findApprovalToSend(database, notice.approvalId)
  if (toSend === undefined) return
  // The config or the approvers may have changed since the notice was made.
  const recipient = channel.recipients.find(
    (each) => idOfRecipient(each) === notice.recipient && mayHear(config, type, each, toSend),
  )
  const card = recipient && (await context.cardOf(toSend))

  let { receipt } = notice
  const giveUp = (error: unknown): void => {
    if (!(error instanceof Refused)) throw error
    const facts = { approvalId: notice.approvalId, recipient: JSON.parse(notice.recipient)[0], reason: error.message }
    log.error(facts, 'A message about an approval was refused, and will not be tried again')
  }
  if (receipt !== null) {
    await channel.update?.(notice, card).catch((error: unknown) => {
      giveUp(error)
      // Whoever is called on next gets a new message.
      receipt = null
    })
  }
  if (recipient && card && notice.calledBy > notice.toldOf && isAwaited(recipient, toSend.approval))
    receipt = (await channel.tell({ ...notice, receipt }, recipient, card).catch(giveUp)) ?? receipt
  // Someone whom the config has left out has yet to be told, should it let them in again.
  await saveDelivery(database, notice.id, recipient ? notice.calledBy : notice.toldOf, receipt)
}

export async function deliver(loaded: LoadedChannel, noticeId: string): Promise<Outcome | undefined> {
  const notice = await findNotice(loaded.context.database, loaded.context.name, noticeId)
  try {
    if (notice !== undefined) await bringUpToDate(loaded, notice)
    return undefined
  } catch (error) {
    if (error instanceof TooSoon) return { againInMs: error.waitMs }
    throw error
  }
}
