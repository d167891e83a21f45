// What each kind of approval offers, in the words of the person who decides.

import { AFTER_REJECTION, subjectOf } from '../../sdk/wording.js'
import type { Approval, Decision, Json } from '../types.js'

export type Choice = {
  decision: Decision['decision']
  label: string
  /** The button that sends the choice's form. Without it the choice is sent at once. */
  confirm?: string
  /** What the form's value is called. */
  field?: string
  /** The value of a `respond` that has no field. Without either, it takes the earlier result. */
  value?: Json
  hint?: string
}

const APPROVE: Choice = { decision: 'approve', label: 'Approve' }
const ANSWER: Choice = { decision: 'respond', label: 'Answer', confirm: 'Send answer', field: 'Your answer' }
const BRANCH: Choice = {
  decision: 'respond',
  label: 'Choose a branch',
  confirm: 'Take this branch',
  field: 'Branch',
  hint: 'Choose the node to go on with. “end” takes no branch.',
}
const EDIT: Choice = {
  decision: 'edit',
  label: 'Edit',
  confirm: 'Approve with edits',
  field: 'Arguments',
  hint: 'The edited arguments meet the policies again, and earlier votes no longer count.',
}
const SKIP: Choice = {
  decision: 'respond',
  label: 'Skip',
  confirm: 'Skip the call',
  field: 'Result to use instead',
  hint: 'The tool is not called. The run goes on as if it had returned this.',
}
const TAKE_EARLIER: Choice = {
  decision: 'respond',
  label: 'Use the earlier result',
  confirm: 'Go on without calling',
  hint: 'The tool is not called. The run goes on as if what the earlier call did still stands.',
}
const CALL_AGAIN: Choice = {
  decision: 'approve',
  label: 'Call it again',
  confirm: 'Make the call',
  hint: 'Make sure first: if the earlier call took effect and still stands, it happens twice.',
}

/** Such a choice is the point of its approval, so its form is open from the start. */
export function asksForAnswer(choice: Choice | undefined): boolean {
  return choice === ANSWER || choice === BRANCH
}

function allChoices(approval: Approval): Choice[] {
  const { schema, earlier, lastError, ifRejected } = approval
  const reject = (label: string, first = ''): Choice => {
    const hint = `${first} ${ifRejected === null ? '' : AFTER_REJECTION[ifRejected]}`.trim()
    return { decision: 'reject', label, confirm: label, hint }
  }
  const refuseCall = reject('Reject', 'The call is not made.')
  switch (subjectOf(approval)) {
    case 'tool':
      if (earlier !== null) return [TAKE_EARLIER, CALL_AGAIN, EDIT, refuseCall, SKIP]
      return [lastError === null ? APPROVE : CALL_AGAIN, EDIT, refuseCall, SKIP]
    case 'repeat':
      return [CALL_AGAIN, TAKE_EARLIER, refuseCall]
    case 'review':
      return [schema === null ? APPROVE : ANSWER, reject('Reject')]
    case 'question':
      return [ANSWER, reject('Decline', 'You give no answer.')]
    case 'branch':
      return [BRANCH, reject('Let it fail')]
    case 'escalation':
      return [
        {
          decision: 'approve',
          label: 'Let it go on',
          confirm: 'Let it go on',
          hint: 'The node tries again, with your comment as guidance.',
        },
        { decision: 'respond', label: 'Give the result', confirm: 'Use this result', field: 'Result' },
        reject('Let it fail'),
      ]
    case 'undo':
      return [
        { ...CALL_AGAIN, label: 'Try again', hint: 'Make sure first that the last try did not take effect.' },
        {
          decision: 'respond',
          label: 'It was undone by hand',
          confirm: 'Record it as undone',
          value: null,
          hint: 'The call is not made again.',
        },
        reject('Leave it', 'The effect stands.'),
      ]
    case 'outcome':
      return [
        {
          decision: 'respond',
          label: 'It happened',
          confirm: 'Record the result',
          field: 'Its result',
          hint: 'The call is not made again.',
        },
        {
          decision: 'approve',
          label: 'It did not happen',
          confirm: 'Confirm',
          hint:
            ifRejected === 'changes_nothing'
              ? 'The call is left unmade, as its node cannot go on.'
              : 'The call is then made again. Make sure first: if it did happen, it happens twice.',
        },
        reject('Cannot say', 'The call is not made again, and its outcome stays unknown.'),
      ]
  }
}

/** Those that are open to the viewer. The usual choice comes first. */
export function choicesFor(approval: Approval): Choice[] {
  return allChoices(approval).filter(({ decision }) => approval.viewer.may.includes(decision))
}
