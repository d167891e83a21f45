// What each kind of approval offers where there is no more than a button and a box for text.

import type { Approval, Decision } from '../contract/approval.js'
import { AFTER_REJECTION, subjectOf } from '../gate/wording.js'

type ChoiceId = 'approve' | 'earlier' | 'undone' | 'answer' | 'reject'

export type Choice = {
  id: ChoiceId
  label: string
  /** What to know before choosing it. */
  hint?: string
  /** The text that goes with it. An answer is required, and a comment is not. */
  asks?: 'comment' | 'answer'
}

const DECISION_OF: Record<ChoiceId, Decision['decision']> = {
  approve: 'approve',
  earlier: 'respond',
  undone: 'respond',
  answer: 'respond',
  reject: 'reject',
}

const TWICE = 'Make sure first: if the call took effect before, it happens twice.'
const APPROVE: Choice = { id: 'approve', label: 'Approve' }
const CALL_AGAIN: Choice = { id: 'approve', label: 'Call it again', hint: TWICE }
const TAKE_EARLIER: Choice = {
  id: 'earlier',
  label: 'Use the earlier result',
  hint: 'The tool is not called. The run goes on as if what the earlier call did still stands.',
}

/** `inConsole` says what else can be done, with a form that only the console has. */
type Offer = { choices: Choice[]; inConsole?: string }

function fullOffer(approval: Approval): Offer {
  const { schema, earlier, lastError, ifRejected } = approval
  const hint = ifRejected === null ? undefined : AFTER_REJECTION[ifRejected]
  const reject = (label = 'Reject'): Choice => ({ id: 'reject', label, hint, asks: 'comment' })
  switch (subjectOf(approval)) {
    case 'tool': {
      const going = earlier === null ? [lastError === null ? APPROVE : CALL_AGAIN] : [TAKE_EARLIER, CALL_AGAIN]
      return { choices: [...going, reject()], inConsole: 'Edit or skip the call' }
    }
    case 'repeat':
      return { choices: [CALL_AGAIN, TAKE_EARLIER, reject()] }
    case 'review':
      return schema === null ? { choices: [APPROVE, reject()] } : { choices: [reject()], inConsole: 'Fill in the form' }
    case 'question':
      return { choices: [{ id: 'answer', label: 'Answer', asks: 'answer' }, reject('Decline')] }
    case 'branch':
      return { choices: [reject('Let it fail')], inConsole: 'Choose a branch' }
    case 'escalation': {
      const goOn: Choice = { id: 'approve', label: 'Let it go on', hint: 'Your comment is passed on as guidance.' }
      return {
        choices: [{ ...goOn, asks: 'comment' }, reject('Let it fail')],
        inConsole: 'See what was tried, or give the result',
      }
    }
    case 'undo': {
      const undone: Choice = { id: 'undone', label: 'It was undone by hand', hint: 'The call is not made again.' }
      return { choices: [{ ...CALL_AGAIN, label: 'Try again' }, undone, reject('Leave it')] }
    }
    case 'outcome':
      return {
        choices: [{ ...CALL_AGAIN, label: 'It did not happen' }, reject('Cannot say')],
        inConsole: 'If it happened, give its result',
      }
  }
}

/** The usual choice comes first. */
export function offerOf(approval: Approval): Offer {
  const { choices, inConsole } = fullOffer(approval)
  return { choices: choices.filter(({ id }) => approval.accepts.includes(DECISION_OF[id])), inConsole }
}

/** What a vote meant. An `approve` of an `outcome`, for one, says that the call did not happen. */
export function meaningOf(approval: Approval, { decision, value }: Decision): string {
  if (decision === 'edit') return 'Edit the arguments'
  if (decision === 'respond' && value === undefined) return TAKE_EARLIER.label
  if (decision === 'respond' && approval.kind === 'tool') return 'Skip the call'
  if (decision === 'respond' && approval.kind === 'outcome') return 'It happened'
  return fullOffer(approval).choices.find(({ id }) => DECISION_OF[id] === decision)?.label ?? 'Answer'
}

/** It carries the arguments, so that it is refused if they are edited before it is counted. */
export function decisionOf({ args }: Approval, id: ChoiceId, text: string): Decision {
  return {
    decision: DECISION_OF[id],
    ...(args !== null && { args }),
    ...(id === 'undone' && { value: null }),
    ...(id === 'answer' ? { value: text } : text !== '' && { comment: text }),
  }
}
