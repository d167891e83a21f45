// What one person's decision does to an approval.

import type { Approval, ApprovalKind, ApprovalStatus, Decision, Vote } from '../contract/approval.js'
import { afterEdit } from '../origins/origins.js'
import { actorId } from '../people/owner.js'
import { type Principal, RAW_VOTER } from '../people/principal.js'
import { describeBreaches, type Ruling } from '../rules/ruling.js'
import type { Refused } from '../schema/standard.js'
import { validate } from '../schema/validate.js'
import { within } from '../schema/violations.js'
import { canonicalJson, type JsonObject } from '../values/json.js'
import { isAsTyped } from './arguments.js'
import { advance, joinFollowUps } from './follow-up.js'
import type { Verdict } from './terms.js'

export type VoteRefusal = {
  code: 'already_decided' | 'arguments_changed' | 'not_an_approver' | 'invalid_decision'
  message: string
  errors?: { path: string; message: string }[]
}
type Ballot = { refusal: VoteRefusal } | { repeated: true } | { approval: Approval }

/** What the tool's own schemas make of a decision: for an edit, the arguments that would run. */
export type Reading = { args?: JsonObject } | Refused

export const DECISIONS_OF: Record<ApprovalKind, Decision['decision'][]> = {
  tool: ['approve', 'edit', 'respond', 'reject'],
  review: ['approve', 'respond', 'reject'],
  question: ['respond', 'reject'],
  escalation: ['approve', 'respond', 'reject'],
  repeat: ['approve', 'respond', 'reject'],
  outcome: ['approve', 'respond', 'reject'],
}

/** A person has one vote, whichever way it comes. */
export function voterOf(vote: Vote): string {
  return vote.via === 'temporal' ? RAW_VOTER : actorId(vote)
}

function contentOf({ decision, args, value, comment }: Vote): string {
  return canonicalJson({ decision, args, value, comment })
}

function invalid(path: string, message: string): { refusal: VoteRefusal } {
  return { refusal: { code: 'invalid_decision', message, errors: [{ path, message }] } }
}

function misfit(field: string, schema: JsonObject | null, vote: Vote): { refusal: VoteRefusal } | undefined {
  const value = (field === 'args' ? vote.args : vote.value) ?? null
  const errors = schema === null ? [] : within(field, validate(schema, value))
  const [first] = errors
  return first && { refusal: { code: 'invalid_decision', message: `${first.path}: ${first.message}`, errors } }
}

function refusedByTool(field: string, { problem, violations }: Refused): { refusal: VoteRefusal } {
  const errors = within(field, violations ?? [{ path: '', message: problem }])
  return { refusal: { code: 'invalid_decision', message: `The tool's schema refuses this. ${problem}`, errors } }
}

function malformed(approval: Approval, vote: Vote): { refusal: VoteRefusal } | undefined {
  const { decision } = vote
  const allowed = approval.accepts
  if (!allowed.includes(decision))
    return invalid('decision', `This ${approval.kind} approval takes ${allowed.join(', ')}.`)
  if (decision !== 'respond' && vote.value !== undefined) return invalid('value', 'Only "respond" takes a value.')
  if (decision === 'respond' && vote.value === undefined && approval.earlier === null)
    return invalid('value', '"respond" needs a value.')
  if (decision === 'edit' && vote.args === undefined) return invalid('args', '"edit" needs args.')
  if (decision !== 'edit' && vote.args !== undefined && canonicalJson(vote.args) !== canonicalJson(approval.args)) {
    return invalid('args', 'These are not the arguments that would run. Use "edit" to change them.')
  }
  if (decision === 'approve' && approval.kind === 'review' && approval.schema !== null) {
    return invalid('decision', 'This approval asks for input: use "respond" with a value.')
  }
  if (decision !== 'edit' && vote.seen !== undefined)
    return invalid('seen', 'Only "edit" takes this. Send "args" instead.')
  if (decision === 'edit') return misfit('args', approval.argsSchema, vote)
  return vote.value !== undefined ? misfit('value', approval.schema, vote) : undefined
}

/** A vote is on the arguments that the voter saw. A rejection lets nothing run, so it needs no such proof. */
function missesAnEdit({ decisions, args }: Approval, vote: Vote): boolean {
  const edit = decisions.findLast(({ decision }) => decision === 'edit')
  const seen = vote.decision === 'edit' ? vote.seen : vote.args
  if (edit === undefined || vote.decision === 'reject') return false
  if (seen !== undefined) return canonicalJson(seen) !== canonicalJson(args)
  return (
    voterOf(edit) !== voterOf(vote) || (vote.decision !== 'edit' && canonicalJson(edit.args) !== canonicalJson(args))
  )
}

/** Those whose votes closed the approval. */
export function votersFor({ decisions }: Approval): string[] {
  const last = decisions.at(-1)
  const counted = [...standingVotes(decisions).values()]
  return counted.filter((vote) => last !== undefined && stanceOf(vote) === stanceOf(last)).map(({ by }) => by)
}

export function hasExpired(approval: Approval, now: Date): boolean {
  return approval.status === 'pending' && approval.expiresAt !== null && new Date(approval.expiresAt) <= now
}

export function isApprover(approvers: string[][], { names }: Pick<Principal, 'names'>): boolean {
  return approvers.every((list) => list.some((name) => names.includes(name)))
}

/** Edited arguments meet the policies again, and can only make the terms stricter. */
function withEdit(
  approval: Approval,
  args: JsonObject,
  verdict: Exclude<Verdict, { action: 'deny' }>,
  at: string,
): Approval {
  const openForMs = Date.parse(at) - Date.parse(approval.createdAt)
  const usual = `Run ${approval.tool}`
  // A title that does not follow the arguments may name the old ones.
  const follows = verdict.terms.title !== undefined && verdict.terms.title !== approval.title
  return {
    ...approval,
    args,
    title: follows ? (verdict.terms.title ?? usual) : approval.title === usual ? usual : `${usual}, as edited`,
    show: verdict.terms.show ?? approval.show,
    earlier: null,
    approvals: Math.max(approval.approvals, verdict.terms.approvals),
    ...joinFollowUps([approval, { ...verdict.terms, ...advance(verdict.terms, openForMs) }]),
    decisions: approval.decisions.map((earlier) => ({ ...earlier, cleared: true })),
  }
}

/** Votes agree if their stances are equal. */
export function stanceOf({ decision, value }: Vote): string {
  if (decision !== 'respond') return 'go'
  // A response without a value takes the earlier result, which is not the same as responding with null.
  return value === undefined ? 'earlier' : canonicalJson([value])
}

/** The votes that count, by voter. */
export function standingVotes(decisions: Vote[]): Map<string, Vote> {
  return new Map(decisions.filter(({ cleared }) => !cleared).map((vote) => [voterOf(vote), vote]))
}

function statusAfter(approval: Approval, vote: Vote): ApprovalStatus {
  if (vote.decision === 'reject') return 'rejected'
  const agreeing = votersFor(approval).length
  if (agreeing < approval.approvals) return 'pending'
  return vote.decision === 'respond' ? 'answered' : 'approved'
}

export function castVote(
  approval: Approval,
  vote: Vote,
  voter: Pick<Principal, 'names'>,
  { rejudge, reading, ruling }: { rejudge: (args: JsonObject) => Verdict; reading: Reading; ruling?: Ruling },
): Ballot {
  const mine = approval.decisions.findLast((each) => voterOf(each) === voterOf(vote))
  const stands = mine !== undefined && !mine.cleared && contentOf(mine) === contentOf(vote)
  const wasDecided = ['pending', 'approved', 'answered', 'rejected'].includes(approval.status)
  if (stands && wasDecided) return { repeated: true }
  if (approval.status !== 'pending') {
    return { refusal: { code: 'already_decided', message: `This approval is already ${approval.status}.` } }
  }
  if (!isApprover(approval.approvers, voter)) {
    const lists = approval.approvers.map((list) => list.join(' or ')).join(', and ')
    return { refusal: { code: 'not_an_approver', message: `Only ${lists} may decide this.` } }
  }
  if (missesAnEdit(approval, vote)) {
    const field = vote.decision === 'edit' ? 'seen' : 'args'
    const message = `The arguments have been edited. Look at the approval again, and send its arguments as "${field}".`
    return { refusal: { code: 'arguments_changed', message } }
  }
  const refused = malformed(approval, vote)
  if (refused !== undefined) return refused
  if ('problem' in reading) return refusedByTool(vote.decision === 'edit' ? 'args' : 'value', reading)

  let next = approval
  let hasSeen = true
  if (vote.decision === 'edit' && vote.args !== undefined) {
    const { args = vote.args } = reading
    const verdict = rejudge(args)
    if (verdict.action === 'deny') return invalid('args', `A policy denies these arguments: ${verdict.reason}`)
    if (ruling?.breaches.length)
      return invalid('args', `These arguments are refused. ${describeBreaches(ruling.breaches)}`)
    next = { ...withEdit(approval, args, verdict, vote.at), rules: ruling?.passed ?? [] }
    next.origins &&= afterEdit({ args: approval.args ?? {}, origins: next.origins }, args, vote.args)
    hasSeen = isAsTyped(args, vote.args, approval.args ?? {})
  }
  // An edit stands but is no vote if it brings in other approvers, or comes to something that its author has not seen.
  const counted = hasSeen && isApprover(next.approvers, voter) ? vote : { ...vote, cleared: true }
  next = { ...next, decisions: [...next.decisions, counted] }
  const status = statusAfter(next, vote)
  return { approval: { ...next, status, closedAt: status === 'pending' ? null : vote.at } }
}
