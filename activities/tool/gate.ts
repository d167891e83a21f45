// What stands before a call: nothing, a second opinion, or a person.

import type { Approval } from '../../core/contract/approval.js'
import type { EventData } from '../../core/engine/log.js'
import { readArgs, readsAlike, type ShownArgs } from '../../core/gate/arguments.js'
import { judgeEdit, type Terms, type Voters } from '../../core/gate/terms.js'
import { votersFor } from '../../core/gate/vote.js'
import { REVIEWER_MODEL } from '../../core/loop/names.js'
import { digest } from '../../core/values/digest.js'
import { isJsonObject, type JsonObject } from '../../core/values/json.js'
import type { Prepared } from '../../harness/builtin/tool.js'
import {
  type ApprovalBody,
  closeApproval,
  findApprovedTwin,
  findStanding,
  openApproval,
  type Standing,
} from '../../store/approvals.js'
import { findEffect, findTwin, type StoredEffect } from '../../store/effects.js'
import type { JournalEntry } from '../../store/journal.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { bodyOf, consultGate } from '../approvals.js'
import { NOT_YET } from '../enter.js'
import { fault } from '../faults.js'
import type { Services } from '../services.js'
import type { ToolReply, Waiting } from '../types.js'
import { describeLeftBehind, findLeftBehind } from './left-behind.js'
import { originsOf } from './origins.js'
import { ranWith, storeFault, storeResult } from './record.js'
import { refuseRepeatInChat } from './repeat-in-chat.js'
import { earlierOf, findOffered, takeOver } from './reuse.js'
import { type Passed, passRules } from './rules.js'
import type { Screened } from './screen.js'

const READ_DIFFERENTLY = 'The tool now reads these arguments differently from when they were last shown.'
const OFFER_UNDONE = 'The earlier call has since been undone, so its result cannot be taken.'

export type Permit = ShownArgs & { edited?: boolean; voters?: Voters; audit: EventData }
export type Answered = { reply: ToolReply | Waiting }

/** The gate as it stands. `tried` is an earlier try that failed without proof that nothing happened. */
type Gate = Standing & { subject: string; tried?: StoredEffect }

export function auditOf({ verdict }: Screened, allowedBy: string): EventData {
  return { risk: verdict.risk, verdict: verdict.reason, allowedBy }
}

/** One approval buys one try, so a call that may have happened has a gate of its own for the next. */
async function gateOf(
  transaction: RunTransaction,
  { keys, request }: Screened,
  standing: Standing,
  entry?: JournalEntry,
): Promise<Gate> {
  const tried = entry && (await findEffect(transaction.sql, keys.result))
  if (!tried?.errors) return { ...standing, subject: keys.gate }
  const subject = digest(keys.gate, 'after', tried.errors)
  const next = await findStanding(transaction, subject, request.site)
  return { ...next, subject, tried, typed: next.typed ?? standing.typed }
}

/** Undefined if a person has to decide. */
async function passUnasked(
  { config }: Services,
  transaction: RunTransaction,
  call: Screened,
  gate: Gate,
  { doubt }: Passed,
): Promise<Permit | Answered | undefined> {
  const { request, keys, tool, verdict, args, parsed } = call
  if (verdict.action === 'allow' && !verdict.waived) return { args, parsed, audit: auditOf(call, 'policy') }
  if (gate.tried !== undefined || doubt !== undefined) return undefined
  if (verdict.action === 'allow' && (await findLeftBehind(transaction, call))) return undefined
  if (verdict.action === 'allow')
    return (await findTwin(transaction, keys.result, request.tool, args))
      ? undefined
      : { args, parsed, audit: auditOf(call, 'policy') }
  if (verdict.action !== 'opinion' || !Object.hasOwn(config.models, REVIEWER_MODEL)) return undefined
  if (request.objection === undefined)
    return { reply: { status: 'needsOpinion', description: tool.spec.description, args } }
  return request.objection === null ? { args, parsed, audit: auditOf(call, 'reviewer') } : undefined
}

/** An edit of prepared arguments could not be applied. What a gate shows does not hide what the tool has to show. */
function withoutEdit({ show }: Prepared, { show: more = {} }: Terms): Partial<ApprovalBody> {
  const added = isJsonObject(more) ? more : { note: more }
  return { accepts: ['approve', 'respond', 'reject'], argsSchema: null, show: { ...added, ...show } }
}

async function ask(
  transaction: RunTransaction,
  call: Screened,
  gate: Gate,
  args: JsonObject,
  news: string | undefined,
  { passed: rules, doubt }: Passed,
): Promise<Approval> {
  const { request, keys, tool, nodeGate } = call
  const edit = gate.typed && judgeEdit({ ...call.proposal, args }, call.policies)
  const { action, risk, terms, reason } = edit && edit.action !== 'deny' ? edit : call.verdict
  const twin = await findTwin(transaction, keys.result, request.tool, args)
  const twinNode =
    twin?.node ??
    (gate.asked === 0 && !gate.tried ? await findApprovedTwin(transaction, { tool: request.tool, args }) : undefined)
  const lastError = gate.tried?.lastError ?? (twin?.state === 'released' ? twin.lastError : null)
  const leftBehind = twinNode ? undefined : await findLeftBehind(transaction, call)
  // Only at a tool node is it plain which earlier call this one stands for.
  const inPlace =
    request.caller === 'node' ? leftBehind?.effects.findLast(({ nodeKey }) => nodeKey === request.site.key) : undefined
  const previous = twin ?? inPlace
  const earlier = previous?.state === 'done' ? previous : undefined
  const remarks = [
    action === 'opinion' &&
      !gate.tried &&
      (request.objection ?? 'No model named reviewer is set to give a second opinion.'),
    news,
    lastError && `An earlier try failed, and may have taken effect all the same: ${lastError}`,
    twinNode &&
      !lastError &&
      `The same call was ${twin?.voters === null ? 'made' : 'approved'} before, for ${twinNode}. This one would run as well.`,
    leftBehind && describeLeftBehind(leftBehind),
    doubt,
  ].filter(Boolean)
  const body = bodyOf(terms, {
    title: call.prepared?.title ?? `Run ${request.tool}`,
    reason: remarks.length === 0 ? reason : `${reason}. ${remarks.join(' ')}`,
    tool: request.tool,
    risk,
    args,
    origins: await originsOf(transaction, call, args, gate.typed),
    schema: tool.spec.output ?? null,
    argsSchema: tool.spec.input,
    ifRejected: request.ifRejected,
    earlier: earlier ? earlierOf(earlier) : null,
    offered: earlier?.key,
    lastError,
    rules,
    nodeGate,
    viewpoint: call.viewpoint,
    typed: gate.typed,
  })
  if (call.prepared !== undefined) Object.assign(body, withoutEdit(call.prepared, terms))
  const about = { site: request.site, callId: request.call?.id }
  return openApproval(transaction, { ...gate, ...about, kind: 'tool', body, timeoutMs: terms.timeoutMs })
}

/** Whether a deploy has changed what the tool's schema makes of the arguments since the person was shown them. */
async function isOutdated(
  call: Screened,
  { status, args }: Approval,
  present: JsonObject,
  given: JsonObject,
): Promise<boolean> {
  if ((status !== 'pending' && status !== 'approved') || readsAlike(args ?? {}, present, given)) return false
  // A schema that reads them differently every time would have the person asked for ever.
  const again = await readArgs(call.tool.input, given)
  return 'args' in again && readsAlike(again.args, present, given)
}

export async function passGate(
  services: Services,
  transaction: RunTransaction,
  call: Screened,
  standing: Standing,
  entry?: JournalEntry,
): Promise<Permit | Answered | typeof NOT_YET> {
  const { request, keys } = call
  const gate = await gateOf(transaction, call, standing, entry)
  const edit = gate.typed && (await readArgs(call.tool.input, gate.typed))
  // An edit that the schema no longer takes is dropped, and the person is asked about the proposal again.
  if (edit !== undefined && 'problem' in edit) gate.typed = undefined
  const present = edit !== undefined && 'args' in edit ? edit : call
  let { approval } = gate
  // A try that is under way goes on with the arguments that it began with.
  const mayChange = approval !== undefined && entry?.state !== 'claimed'
  const changed =
    mayChange &&
    (await isOutdated(call, approval as Approval, present.args, gate.typed ?? (request.args as JsonObject)))
  const offered = await findOffered(transaction, gate)
  const news = changed ? READ_DIFFERENTLY : offered?.undoState === 'undone' ? OFFER_UNDONE : undefined
  if (news !== undefined && approval !== undefined) {
    await closeApproval(transaction, approval.id, 'superseded')
    approval = undefined
  }

  // Rules come before anyone is asked, and again before the call runs. A try that may have taken effect is past them.
  const mayRun = entry?.state !== 'claimed' && ['pending', 'approved'].includes(approval?.status ?? 'pending')
  const subject = { args: approval?.args ?? present.args, edited: gate.typed !== undefined }
  const ruled = mayRun ? await passRules(services, transaction, call, subject) : { passed: [] }
  if (ruled === NOT_YET) return ruled
  if ('reply' in ruled) {
    if (approval?.status === 'pending') await closeApproval(transaction, approval.id, 'superseded')
    return ruled
  }
  // Whoever was asked before another call failed has not been told that the two may break a rule together.
  if (approval !== undefined && ruled.doubt !== undefined && !approval.reason.includes(ruled.doubt)) {
    await closeApproval(transaction, approval.id, 'superseded')
    approval = undefined
  }
  // This comes before a reviewer or an `allow`, or the call would run now and again once the first request is approved.
  const refusal = gate.asked === 0 && entry === undefined ? await refuseRepeatInChat(transaction, call) : undefined
  if (refusal !== undefined) return { reply: refusal }
  // Once a person has been asked, only a person's answer counts, whatever the policies have become.
  const unasked = gate.asked === 0 ? await passUnasked(services, transaction, call, gate, ruled) : undefined
  if (unasked !== undefined) return unasked
  approval ??= await ask(transaction, call, gate, present.args, news, ruled)

  const answer = await consultGate(transaction, approval, request)
  if (answer.status !== 'approved' && answer.status !== 'answered') return { reply: answer }
  const audit = { ...auditOf(call, votersFor(approval).join(', ')), approvalId: approval.id }
  const { args, edited } = subject
  if (answer.status === 'answered') {
    const wait = offered && (await takeOver(transaction, offered, request))
    if (wait !== undefined) return { reply: wait }
    const skipped = { key: keys.call, call: keys.call, value: answer.value ?? null, skipped: true as const }
    return {
      reply: await storeResult(transaction, request, {
        ...skipped,
        ranWith: ranWith(request, args),
        audit: { ...audit, input: args, skipped: true },
      }),
    }
  }
  const now = edited ? judgeEdit({ ...call.proposal, args }, call.policies) : call.verdict
  const { approvals, approvers, remind, escalations } = approval
  const voters = { approvals, approvers, remind, escalations }
  if (now.action !== 'deny') return { args, parsed: present.parsed, edited, voters, audit }
  const denial = fault('denied', `A policy denies this call: ${now.reason}`, 'policy')
  return { reply: await storeFault(transaction, request, keys.call, denial) }
}
