// Words about people, votes and waits that the CLI and the console share.

import type { ApprovalView } from '../core/contract/approval.js'
import type { Json } from '../core/values/json.js'

export { explainComparison, headlineOf } from '../core/evals/wording.js'
export { AFTER_REJECTION, type Subject, subjectOf } from '../core/gate/wording.js'
export { describeRevision, whereKept } from '../core/graphs/wording.js'
export { describeOmitted, describeSource, fromNowhere, listValues, NOWHERE_MEANS } from '../core/origins/wording.js'
export { describeChanges, describeRecord, PURPOSE_NAMES } from '../core/requests/wording.js'
export { joinBacktests, OUTCOME_NAMES, outcomesIn, summaryOf } from '../core/rules/backtest-wording.js'
export { formatUsd, percent } from '../core/values/figures.js'

/** A vote, or the data of an event. */
type Deed = { by?: Json; key?: Json; byName?: Json; byTenant?: Json }

/** The person's name or id with the key beside it, or else the key. Empty if nobody is named. */
export function nameOf({ by, key, byName, byTenant }: Deed): string {
  if (typeof by !== 'string') return ''
  const name = typeof byName === 'string' && byName !== '' ? byName : by
  const ofTenant = typeof byTenant === 'string' ? ` of ${byTenant}` : ''
  return typeof key === 'string' ? `${name}${ofTenant} (via ${key})` : name
}

/** Takes `approvers`: a voter needs a name from each list. */
export function listApprovers(lists: Json | undefined): string {
  const alternatives = (list: Json): string => [list].flat().join(' or ')
  return Array.isArray(lists) ? lists.map(alternatives).join(', and ') : ''
}

/** Such as "1 of 2". Undefined where one vote decides, or where it is closed. */
export function tallyOf({ status, approvals, progress }: ApprovalView): string | undefined {
  return status === 'pending' && approvals > 1 ? `${progress.agreeing} of ${approvals}` : undefined
}

/** Completes "Waiting for". Undefined where there is nothing to say, as one vote of anyone decides. */
export function awaitedOf({ approvals, progress: { awaited, voted } }: ApprovalView): string | undefined {
  if (awaited === null || (awaited.length === 0 && approvals === 1)) return undefined
  if (awaited.length === 0) return voted.length === 0 ? 'any approver' : 'any other approver'
  if (awaited.every((list) => list.length > 0)) return listApprovers(awaited)
  return voted.length > 1 ? 'a voter to change their vote' : 'nobody, as no approver is left who may agree'
}

/** Completes "Waiting for". It takes an item of a run's `waitingFor`, or the data of a `model.waiting` event. */
export function describeModelWait({ model, reason }: { model?: Json; reason?: Json }): string {
  return `the model ${model}, whose provider ${reason === 'rate_limit' ? 'limits its rate' : 'is unavailable'}`
}

/** Completes "In line for". It takes an item of a run's `inLine`. */
export function describeLine({ limit, name }: { limit: string; name: string | null }): string {
  return name === null ? `a ${limit} that other calls are using` : `the ${limit} ${name}, which is at its limit`
}

/** Who made the last edit of its arguments. */
export function editorOf({ decisions }: ApprovalView): string | undefined {
  const edit = decisions.findLast(({ decision }) => decision === 'edit')
  return edit && nameOf(edit)
}

/** A call's last failure already starts with what failed, as `named`, and the tries before it do not. */
export function describeFailedCall(subject: string, reason: string, named: string): string {
  return reason.startsWith(`${named} failed: `) ? reason : `${subject} failed: ${reason}`
}

/** A graph's function is named like `code:notice/read/check1@c6a28764`, of which a reader needs only the middle. */
export function withPlainFunctionNames(text: string): string {
  return text.replace(/code:[^\s/]+\/(\S+?)(?:\/check(\d+))?@[\da-f]{8}/g, (_, node, check) =>
    check ? `check function ${check}` : `function ${node}`,
  )
}
