// The one place where a tool call is cleared to run. It happens under the run's lock, together with the claim.

import { limitsOfTool } from '../../core/loop/lines.js'
import { digest } from '../../core/values/digest.js'
import { findStanding, type Standing } from '../../store/approvals.js'
import type { Sql } from '../../store/database.js'
import { forgetUses, recordEffect } from '../../store/effects.js'
import {
  type Claim,
  claim,
  findEntry,
  findOpenEffects,
  forgetFailures,
  type JournalEntry,
  untouchedUnder,
} from '../../store/journal.js'
import { type Reservation, reserve } from '../../store/ledger.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { type Held, IN_LINE, NOT_YET } from '../enter.js'
import { fault, overBudget } from '../faults.js'
import { passLines } from '../lines/queueing.js'
import type { Services } from '../services.js'
import type { Envelope, ToolReply, ToolRequest, Waiting } from '../types.js'
import { type Isolation, isolationAfter, MOST_LOSSES } from '../workers/quarantine.js'
import { refer, seekWorker } from '../workers/referral.js'
import { localWorkspaceId } from '../workspace.js'
import { type CutOff, resolveCutOff } from './cut-off.js'
import { type Answered, type Permit, passGate } from './gate.js'
import type { Keys } from './keys.js'
import { isPending, type PendingEntry } from './pending.js'
import { emitStart, noteLoss, replyFrom, type StoredReply, storeFault, workerLostFault } from './record.js'
import { decideReuse, isReliedOn, keysToRepeat, withdrawQuestions } from './reuse.js'
import { noteClearance } from './rules.js'
import type { Refused, Screened } from './screen.js'
import { deadlineOf } from './timing.js'

export type Clearance = Permit & { claim: Claim; claimedAt: number; failures: number; reservation?: Reservation }
export type Admission =
  | Answered
  | { reconcile: CutOff }
  | { pending: PendingEntry; now: number }
  /** The effect has to be made once more, under these keys. */
  | { repeat: Keys }
  /** It has to come again with less company on its worker. */
  | { isolate: Isolation }
  | { clearance: Clearance }

/** `own` is the reply that this very call has had, and `shared` the entry of its effect, which others may have made. */
type Recollection = { own?: JournalEntry<StoredReply>; shared?: JournalEntry<StoredReply> }

const NO_HISTORY: [Recollection, Standing, JournalEntry[]] = [{}, { approval: undefined, asked: 0 }, []]

/** True while the call's workflow is in charge of a run at work, and the call has no history. */
export async function isUntouched(
  sql: Sql,
  { execution }: Envelope,
  { run, keys, request }: Screened,
): Promise<boolean> {
  return (await untouchedUnder(sql, { run, keys, nodeKey: request.site.key })) === execution
}

async function recall(transaction: RunTransaction, keys: Refused['keys']): Promise<Recollection> {
  const { call, result = call } = keys
  const [own, shared] = await Promise.all([
    findEntry<StoredReply>(transaction.sql, call),
    result === call ? undefined : findEntry<StoredReply>(transaction.sql, result),
  ])
  return { own: own?.state === 'done' ? own : undefined, shared: result === call ? own : shared }
}

async function replay(
  transaction: RunTransaction,
  request: ToolRequest,
  call: string,
  done: JournalEntry<StoredReply>,
): Promise<ToolReply> {
  const id = digest('reused', call)
  const isOwn =
    done.reply.status !== 'done' ||
    (done.reply.via === undefined ? done.reply.call === call : done.runId === transaction.run.id)
  if (!isOwn && !(await transaction.seen([id])).has(id))
    transaction.emit('tool.reused', request.site.path, { tool: request.tool, step: done.key }, { id })
  return replyFrom(done, request)
}

/** A call that was made stands, even if it would be refused now. */
export async function refuse(
  services: Services,
  transaction: RunTransaction,
  request: ToolRequest,
  { keys, refusal }: Refused,
): Promise<ToolReply | Waiting> {
  const { own, shared } = await recall(transaction, keys)
  const done =
    own ?? (shared?.state === 'done' && (await isReliedOn(transaction, shared.key, request.site)) ? shared : undefined)
  if (done) return replay(transaction, request, keys.call, done)
  const reply =
    'status' in refusal ? refusal : await seekWorker(services, transaction, { ...request, key: keys.call }, refusal)
  return reply.status === 'failed' ? storeFault(transaction, request, keys.call, reply) : reply
}

function attemptOf({ run, request: { site } }: Screened): string {
  return `${run.id}@${site.visit}#${site.attempt}`
}

/** The node's first effect that has to be resolved before this call may start, which can be the call's own last try. */
function firstInTheWay(call: Screened, open: CutOff[]): CutOff | undefined {
  const { keys, request } = call
  return open.find(({ key, live, effect, failures, losses, pending }) => {
    if (key === keys.result) return !effect.idempotent || failures >= request.attempts || losses >= MOST_LOSSES
    // The calls of one turn run side by side, and an idempotent one among them sees to its own retry.
    return effect.attempt !== attemptOf(call) || (!live && !pending && !effect.idempotent)
  })
}

async function takeClaim(
  services: Services,
  transaction: RunTransaction,
  call: Screened,
  permit: Permit,
  seen?: JournalEntry,
): Promise<Admission | Held> {
  const { envelope, request, keys, tool } = call
  const { site, accounts, workspace } = request
  const { name, concurrency, costUsd, idempotent, timeoutMs } = tool.spec
  const usesWorkspace = workspace !== undefined && tool.workspace !== 'none'
  const limits = limitsOfTool(name, concurrency, usesWorkspace ? localWorkspaceId(call.run.id, workspace) : undefined)
  const demand = costUsd ? { inputTokens: 0, outputTokens: 0, flatUsd: costUsd } : undefined
  const funds = await passLines(services, transaction, envelope, { limits, accounts, demand })
  if (funds === IN_LINE) return funds
  if (funds.status === 'exceeded') return { reply: overBudget(funds.account, funds.unit) }

  const { args, parsed, edited, voters } = permit
  const effect = call.isEffect
    ? { node: site.path, tool: name, args, parsed, edited, voters, idempotent, attempt: attemptOf(call) }
    : undefined
  const timing = { leaseMs: services.leases.leaseMs, deadlineMs: deadlineOf(timeoutMs) }
  const claimedAt = performance.now()
  const claimed = await claim(transaction, {
    key: keys.result,
    nodeKey: site.key,
    seen,
    ...timing,
    limits,
    effect,
    called: { node: site.path, tool: name },
    callId: request.call?.id,
  })
  if (claimed === undefined) return NOT_YET
  if (call.isEffect && seen?.state === 'released') forgetUses(transaction, keys.result)
  // What a call does to its workspace stays within the run, and an undo is recorded with the effect that it undoes.
  if (call.isEffect && tool.workspace !== 'only' && request.undoes === undefined)
    await recordEffect(transaction, {
      key: keys.result,
      site,
      tool: name,
      args,
      voters,
      proposed: edited ? call.args : undefined,
      undo: call.undo,
      automatic: call.undoesAutomatically,
    })

  const reservation: Reservation | undefined = demand && {
    claim: claimed,
    node: site.path,
    kind: 'tool',
    name,
    accounts,
    worstCase: funds.worstCase,
  }
  if (reservation !== undefined) reserve(transaction, reservation)
  emitStart(transaction, request, claimed, permit.audit)
  return { clearance: { ...permit, claim: claimed, claimedAt, failures: seen?.failures ?? 0, reservation } }
}

export async function admit(
  services: Services,
  transaction: RunTransaction,
  call: Screened,
  beyondReconciling: Set<string>,
  untouched: boolean = false,
): Promise<Admission | Held> {
  const { request, keys, tool } = call
  const [{ own, shared: entry }, standing, open] = untouched
    ? NO_HISTORY
    : await Promise.all([
        recall(transaction, keys),
        findStanding(transaction, keys.gate, request.site),
        call.isEffect ? findOpenEffects(transaction, request.site.key) : [],
      ])
  if (own !== undefined) return { reply: await replay(transaction, request, keys.call, own) }
  if (entry?.state === 'done') {
    // A fork may have made the call while this run's gate was open. What was decided here still counts.
    const isRefused = ['rejected', 'answered', 'expired'].includes(standing.approval?.status ?? '')
    if (isRefused && !(await isReliedOn(transaction, entry.key, request.site)))
      return (await passGate(services, transaction, call, standing)) as Answered
    await withdrawQuestions(transaction, entry, standing)
    const stands = await decideReuse(transaction, call, standing)
    if (stands === 'repeat' || stands === 'undone') return { repeat: keysToRepeat(call, stands === 'undone') }
    return { reply: stands === 'reuse' ? await replay(transaction, request, keys.call, entry) : stands }
  }
  // The work that a pending call began may still report, and must not be taken for the next call's.
  if (entry?.state === 'released' && entry.pending !== null) return { repeat: keysToRepeat(call, false) }
  if (request.recallOnly) return { reply: fault('timeout', 'The call was not made.') }
  if (isPending(entry)) return { pending: entry, now: transaction.now.getTime() }
  if (entry?.live) return NOT_YET
  if (entry?.newlyLost) noteLoss(transaction, request, entry)

  const cutOff = firstInTheWay(call, open as CutOff[])
  if (cutOff?.live) return NOT_YET
  if (isPending(cutOff)) return { pending: cutOff, now: transaction.now.getTime() }
  if (cutOff !== undefined) {
    const resolution = await resolveCutOff(services, transaction, call, cutOff, beyondReconciling)
    return resolution === 'resolved' ? admit(services, transaction, call, beyondReconciling) : resolution
  }
  if (entry !== undefined && entry.losses >= MOST_LOSSES) {
    forgetFailures(transaction, entry.key)
    return { reply: await storeFault(transaction, request, keys.call, workerLostFault(request, entry)) }
  }
  if (entry !== undefined && entry.failures >= request.attempts) {
    const message = `${request.tool} was cut off ${entry.failures} times, and did not take effect.`
    forgetFailures(transaction, entry.key)
    return { reply: await storeFault(transaction, request, keys.call, fault('tool_failed', message, 'timeout')) }
  }

  const permit = await passGate(services, transaction, call, standing, entry)
  if (permit === NOT_YET || 'reply' in permit) return permit
  if (tool.run === undefined) {
    await noteClearance(transaction, call)
    return { reply: { status: 'cleared', args: permit.args, edited: permit.edited } }
  }
  if (call.isEffect && services.leases.stopping) throw refer('This worker is stopping.')
  const isolation = isolationAfter(entry?.losses ?? 0)
  if (isolation !== (call.isolation ?? 'none')) return { isolate: isolation }
  return takeClaim(services, transaction, call, permit, entry)
}
