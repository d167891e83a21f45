// What a click has to get past before it is a decision, on any channel.

import { type ApprovalToSend, mayHear, principalThrough, voteOf } from '../../core/channels/audience.js'
import { type Choice, decisionOf } from '../../core/channels/choices.js'
import type { ChannelType, PersonConfig } from '../../core/contract/channels.js'
import { decide } from '../approvals/decide.js'
import { Problem } from '../http/problems.js'
import type { ChannelContext } from './channel.js'

/** Of a comment or an answer. */
export const LONGEST_TEXT = 3000

/** `revision` is that of the card on which `person` made the `choice`. */
type Click = { via: ChannelType; person: PersonConfig; toSend: ApprovalToSend; choice: string; revision: string }

/** Throws a Problem that says why, if the click is in vain. */
export async function checkClick(context: ChannelContext, click: Click): Promise<Choice> {
  const { via, person, toSend } = click
  // A run's own party may still reject, and `decide` knows when that matters.
  if (!mayHear({ ...context.config, selfApproval: true }, via, { address: '', person }, toSend))
    throw new Problem(403, 'not_an_approver', 'You are not among those who may decide this.')
  const { state, revision, choices } = await context.cardOf(toSend)
  if (toSend.approval.status !== 'pending')
    throw new Problem(409, 'already_decided', `This is no longer open. ${state}`)
  if (revision !== click.revision)
    throw new Problem(409, 'arguments_changed', 'The arguments have been edited since you saw them. Look again.')
  const choice = choices.find(({ id }) => id === click.choice)
  if (choice === undefined) throw new Problem(422, 'invalid_decision', 'That cannot be chosen here. Use the console.')
  // Otherwise a form that is sent again could undo what its sender has since chosen elsewhere.
  if (choice.id !== 'reject' && voteOf(toSend.approval, person) === 'stands')
    throw new Problem(409, 'already_decided', 'Your vote is already in.')
  return choice
}

export async function castClick(context: ChannelContext, click: Click, typed = ''): Promise<void> {
  const { via, person, toSend } = click
  const { id, asks } = await checkClick(context, click)
  const text = asks === undefined ? '' : typed.replaceAll('\r\n', '\n').trim()
  if (asks === 'answer' && text === '') throw new Problem(422, 'invalid_decision', 'The answer is empty.')
  if (text.length > LONGEST_TEXT)
    throw new Problem(422, 'invalid_decision', `The text is longer than ${LONGEST_TEXT} characters.`)
  const ballot = { approvalId: toSend.approval.id, decision: decisionOf(toSend.approval, id, text), via }
  await decide(context, principalThrough(context.config, via, person), ballot)
}
