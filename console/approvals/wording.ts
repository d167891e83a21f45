// What an approval's state and its votes mean. The API's words are the same for every kind, and would mislead: an
// `approve` of an `outcome` says that the call did not happen.

import { type Subject, subjectOf } from '../../sdk/wording.js'
import { sentence } from '../format.js'
import type { Approval, ApprovalKind, Decision } from '../types.js'

type Verbs = Partial<Record<Decision['decision'], string>>

export const KIND_NAMES: Record<ApprovalKind, string> = {
  tool: 'Action',
  review: 'Review',
  question: 'Question',
  escalation: 'Needs help',
  outcome: 'Outcome unknown',
  repeat: 'Done before',
}

const PLAIN_VERBS = { approve: 'approved', edit: 'edited the arguments', respond: 'answered', reject: 'rejected' }
const TOOK_EARLIER = 'chose the earlier result'
const VERBS: Record<Subject, Verbs> = {
  tool: { respond: 'skipped the call' },
  repeat: { approve: 'chose to call it again', respond: TOOK_EARLIER },
  review: {},
  question: { reject: 'declined to answer' },
  escalation: { approve: 'let it go on', respond: 'gave the result', reject: 'let it fail' },
  branch: { respond: 'chose a branch', reject: 'let it fail' },
  undo: { approve: 'chose to try again', respond: 'said that it was undone by hand', reject: 'left it standing' },
  outcome: { approve: 'said that it did not happen', respond: 'said that it happened', reject: 'could not say' },
}

export function verbOf(approval: Approval, { decision, value }: Decision): string {
  if (decision === 'respond' && value === undefined && approval.earlier !== null) return TOOK_EARLIER
  return VERBS[subjectOf(approval)][decision] ?? PLAIN_VERBS[decision]
}

/** An event names an approval's kind, but does not tell one escalation from another. */
export function verbInEvent(kind: string, decision: string): string {
  const general: Verbs = { approve: 'let it go on', respond: 'settled it', reject: 'gave up' }
  const verbs = kind === 'escalation' ? general : Object.entries(VERBS).find(([each]) => each === kind)?.[1]
  return Object.entries({ ...PLAIN_VERBS, ...verbs }).find(([each]) => each === decision)?.[1] ?? decision
}

const ENDINGS: Record<Subject, Partial<Record<Approval['status'], string>>> = {
  tool: { answered: 'Skipped' },
  repeat: { approved: 'Approved again' },
  review: {},
  question: { rejected: 'Declined' },
  escalation: { approved: 'Allowed to go on', answered: 'Result given', rejected: 'Left to fail' },
  branch: { answered: 'Branch chosen', rejected: 'Left to fail' },
  undo: { approved: 'Another try allowed', answered: 'Undone by hand', rejected: 'Left standing' },
  outcome: { approved: 'It did not happen', answered: 'It happened', rejected: 'Left unknown' },
}

export function endingOf(approval: Approval): string {
  const { status, earlier, decisions } = approval
  if (status === 'answered' && earlier !== null && decisions.at(-1)?.value === undefined) return 'Earlier result used'
  return ENDINGS[subjectOf(approval)][status] ?? sentence(status)
}

/** The server's reason for an `outcome` tells which of the API's decisions to send, and no button has those names. */
export function reasonOf({ kind, reason }: Approval): string {
  return kind === 'outcome'
    ? 'The call was cut off before it reported. Look in the other system to see whether it took effect.'
    : reason
}

/** The heading of the arguments. An approval does not know whether a call that it allowed was then made. */
export function consequenceOf({ kind, status, tool, earlier, lastError }: Approval): string {
  if (kind === 'outcome' || kind === 'escalation') return `${tool} was tried with`
  const again = earlier !== null || lastError !== null ? ' again' : ''
  if (status === 'pending') return `If approved, ${tool} will be called${again} with exactly this`
  if (status === 'approved') return `${tool} was approved with exactly this`
  return `${tool} was not called${again} with this`
}
