// What a person can do with an approval, and the commands that do it.

import { createHash } from 'node:crypto'
import type { ApprovalView as Approval, Decision, RejectionResult, Vote } from '../../core/contract/approval.js'
import { canonicalJson } from '../../core/values/json.js'
import { type Subject, subjectOf } from '../../sdk/wording.js'
import { table } from './text.js'

/** `earlier` is the decision `respond` without a value, which takes the result of the same call made before. */
export type Choice = Decision['decision'] | 'earlier'
type Meanings = Partial<Record<Choice, string>>

/** The meaning of a rejection that means no more than that. */
export const REFUSE = 'refuse'

const AFTER_REJECTION: Record<RejectionResult, string> = {
  agent_is_told: 'the agent is told, and goes on',
  sends_back: 'the work is sent back',
  takes_route: 'the run takes another route',
  fails: 'the node fails',
  changes_nothing: 'nothing else changes',
}

function meaningsOf(approval: Approval): Meanings {
  const { schema, earlier, lastError } = approval
  switch (subjectOf(approval)) {
    case 'tool':
      return {
        approve: earlier === null && lastError === null ? 'run it' : 'run it again',
        edit: 'run it with other arguments',
        respond: 'skip it, and give its result',
        reject: REFUSE,
      }
    case 'repeat':
      return { approve: 'make the call again', reject: REFUSE }
    case 'review':
      return { ...(schema === null && { approve: 'go on' }), respond: 'go on with a value', reject: REFUSE }
    case 'question':
      return { respond: 'answer', reject: 'decline to answer' }
    case 'undo':
      return { approve: 'try the undo again', respond: 'it was undone by hand', reject: 'leave it' }
    case 'branch':
      return { respond: 'choose the branch', reject: 'give up' }
    case 'escalation':
      return { approve: 'let it try again', respond: "give the node's output", reject: 'give up' }
    case 'outcome':
      return { approve: 'it did not happen', respond: 'it happened: give its result', reject: 'cannot say' }
  }
}

/** The choices that this approval offers, each with what it does. */
export function choicesOf(approval: Approval): [Choice, string][] {
  const { accepts, earlier, ifRejected } = approval
  const { reject, ...others } = meaningsOf(approval)
  const all: Meanings = {
    ...others,
    ...(earlier !== null && { earlier: 'do not call it, and take the earlier result' }),
    reject: ifRejected === null ? reject : `${reject} (${AFTER_REJECTION[ifRejected]})`,
  }
  const entries = Object.entries(all) as [Choice, string][]
  return entries.filter(([choice]) => accepts.includes(choice === 'earlier' ? 'respond' : choice))
}

/** Those of its choices that are open to the caller. */
export function openChoicesOf(approval: Approval): [Choice, string][] {
  return choicesOf(approval).filter(([choice]) =>
    approval.viewer.may.includes(choice === 'earlier' ? 'respond' : choice),
  )
}

/** What a vote meant. An `approve` of an `outcome`, for one, says that the call did not happen. */
export function meaningOf(approval: Approval, { decision, value }: Vote): string {
  if (decision === 'respond' && value === undefined && approval.earlier !== null) return 'take the earlier result'
  return meaningsOf(approval)[decision] ?? decision
}

/** Names the present arguments in a word that a shell cannot garble. It is what `--seen` takes. */
export function fingerprintOf({ args }: Approval): string {
  return createHash('sha256').update(canonicalJson(args)).digest('hex').slice(0, 16)
}

/** The question of an undo that failed needs no value with its answer. */
const ANSWER_FLAGS: Partial<Record<Subject, string>> = {
  undo: '--value null',
  branch: '--text <branch>',
  question: '--text <answer>',
}

/** The commands that decide this approval. Pass `argumentsShown` only if its arguments are printed beside them. */
export function describeCommands(approval: Approval, argumentsShown = false): string {
  const seen = argumentsShown && approval.args !== null ? ` --seen ${fingerprintOf(approval)}` : ''
  const approve = `belay approve ${approval.id}${seen}`
  const commands: Record<Choice, string> = {
    approve,
    edit: `${approve} --set <name=value>`,
    respond: `${approve} ${ANSWER_FLAGS[subjectOf(approval)] ?? '--value <json>'}`,
    earlier: `${approve} --earlier`,
    reject: `belay reject ${approval.id} --comment <why>`,
  }
  return table(openChoicesOf(approval).map(([choice, meaning]) => [commands[choice], meaning]))
}
