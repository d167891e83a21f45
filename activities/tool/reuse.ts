// An effect that another visit or run has made is reused only while it is known to stand.

import type { Approval } from '../../core/contract/approval.js'
import { repeatedKey } from '../../core/effects/doubts.js'
import type { Stale } from '../../core/effects/stale.js'
import { INTERRUPTED, type Interrupted } from '../../core/engine/outcome.js'
import { isWithin, type Site, TIMER_TOPIC } from '../../core/engine/site.js'
import type { Risk } from '../../core/gate/risk.js'
import { combineGates, type Voters } from '../../core/gate/terms.js'
import { digest } from '../../core/values/digest.js'
import { asText, canonicalJson, type JsonObject, own } from '../../core/values/json.js'
import { closeApproval, closeSubject, findStanding, openApproval, type Standing } from '../../store/approvals.js'
import {
  findEffect,
  findLaterEffect,
  readStepUses,
  readUses,
  recordUse,
  type StoredEffect,
} from '../../store/effects.js'
import { type JournalEntry, outcomeSubject } from '../../store/journal.js'
import { findApprovedOrigins } from '../../store/origins.js'
import { lockFamily, type RunTransaction } from '../../store/run-transaction.js'
import { changeUndo, relyAgain } from '../../store/undo.js'
import { bodyOf, consultGate, firstToWaitFor, type GateReply } from '../approvals.js'
import { enter } from '../enter.js'
import type { Services } from '../services.js'
import type { Closable, Envelope, Rejected, ReviewReply, ReviewRequest, Waiting } from '../types.js'
import type { Keys } from './keys.js'
import type { Screened } from './screen.js'

const DOUBTED = 'This call was made before, but later effects may have reversed it.'
const UNDO_UNDER_WAY: Waiting = { status: 'waiting', topic: TIMER_TOPIC, ms: 5000 }

type Reuse = 'reuse' | 'repeat' | Exclude<GateReply, { status: 'approved' | 'answered' }>
type Asker = ReviewRequest &
  Pick<Screened['request'], 'ifRejected'> & { args?: JsonObject; typed?: JsonObject; risk?: Risk }

/** The approval to repeat a call is also the gate of the call that it leads to. */
const repeatSubject = (key: string, visit: number): string => digest('repeat', key, visit)

/** An effect that was undone has a gate of its own, as its earlier result is no longer on offer. */
export function keysToRepeat({ keys, request }: Screened, wasUndone: boolean): Keys {
  const subject = repeatSubject(keys.result, request.site.visit)
  return { ...keys, result: repeatedKey(keys.result), gate: wasUndone ? digest(subject, 'undone') : subject }
}

export function earlierOf({ runId, node, at, result }: StoredEffect): Approval['earlier'] {
  return { runId, node, at: at.toISOString(), result }
}

async function askAbout(
  transaction: RunTransaction,
  effect: StoredEffect,
  request: Asker,
  voters: Voters,
): Promise<Reuse> {
  const { run } = transaction
  const { key, tool } = effect
  const { site, ifRejected, args = effect.args, typed, risk = null } = request
  const isAnswered = effect.runId !== run.id && effect.undoState === null && typed === undefined
  if (isAnswered && run.forkEffects !== null) return run.forkEffects
  const subject = repeatSubject(key, site.visit)
  const { approval, asked } = await findStanding(transaction, subject, site)
  const later = approval ? undefined : await findLaterEffect(transaction, effect, false)
  const body = bodyOf(voters, {
    title: `Make ${tool} again?`,
    reason:
      canonicalJson(args) === canonicalJson(effect.args)
        ? DOUBTED + (later ? ` The first of those is ${later.tool}, made for ${later.node}.` : '')
        : `This call was made before with ${asText(effect.args)}.`,
    risk,
    // Without a call at hand, the repeat is of what ran, which may have been a person's edit.
    typed: request.args === undefined && effect.edited ? effect.args : typed,
    tool,
    args,
    origins: approval ? null : await findApprovedOrigins(transaction, tool, args),
    ifRejected,
    earlier: earlierOf(effect),
  })
  const answer = await consultGate(
    transaction,
    approval ?? openApproval(transaction, { subject, asked, site, kind: 'repeat', body }),
    request,
  )
  if (answer.status === 'approved') return 'repeat'
  return answer.status === 'answered' ? 'reuse' : answer
}

/** A rejection holds, even if an undo has taken away the reason for asking before the run has heard the answer. */
async function findRefusal(transaction: RunTransaction, key: string, site: Site): Promise<Rejected | undefined> {
  const { approval } = await findStanding(transaction, repeatSubject(key, site.visit), site)
  const answer = approval?.status === 'rejected' ? await consultGate(transaction, approval, {}) : undefined
  return answer?.status === 'rejected' ? answer : undefined
}

async function rely(transaction: RunTransaction, effect: StoredEffect, site: Site): Promise<void> {
  recordUse(transaction, effect.key, site)
  if (effect.undoState !== null) await changeUndo(transaction, effect, { state: null, anotherTry: true })
}

/** Whether this visit has made or taken over the effect, and nothing has put it in doubt since. */
export async function isReliedOn(transaction: RunTransaction, key: string, site: Site): Promise<boolean> {
  const uses = await readStepUses(transaction, key, site.key)
  return uses.some((use) => use.visit === site.visit && !use.doubted && use.undoState === null)
}

/** The earlier effect whose result a gate offers, unless the person has chosen something else. */
export async function findOffered(
  transaction: RunTransaction,
  { approval, offered }: Standing,
): Promise<StoredEffect | undefined> {
  if (offered === undefined || !approval?.earlier) return undefined
  const { value = approval.earlier.result } = approval.decisions.at(-1) ?? {}
  const isTaken = approval.status === 'answered' && canonicalJson(value) === canonicalJson(approval.earlier.result)
  if (!isTaken && approval.status !== 'pending') return undefined
  lockFamily(transaction)
  return findEffect(transaction.sql, offered)
}

/** An undo may be under way, or in a person's hands, and then only its end tells whether the effect stands. */
function waitForUndo({ undoState, leftAlone }: StoredEffect, { close }: Closable): Waiting | Interrupted | undefined {
  if (undoState === null || leftAlone) return undefined
  return close === undefined ? UNDO_UNDER_WAY : INTERRUPTED
}

/** A step that is given an effect's result relies on that effect, as if it had made it. */
export async function takeOver(
  transaction: RunTransaction,
  effect: StoredEffect,
  request: Screened['request'],
): Promise<Waiting | Interrupted | undefined> {
  const wait = waitForUndo(effect, request)
  if (wait === undefined) await rely(transaction, effect, request.site)
  return wait
}

/** Another run has made the call, or found out that it happened, so this one's open questions about it are moot. */
export async function withdrawQuestions(
  transaction: RunTransaction,
  { key, claims }: JournalEntry,
  { approval }: Standing,
): Promise<void> {
  if (approval?.status === 'pending') await closeApproval(transaction, approval.id, 'superseded')
  await closeSubject(transaction, outcomeSubject({ key, number: claims }))
}

/** For a call that finds its result in the journal. `gate` is this run's own, if it was asked about the call. */
export async function decideReuse(
  transaction: RunTransaction,
  { keys, request, verdict, args: proposed }: Screened,
  gate: Standing,
): Promise<Reuse | 'undone'> {
  const { sql, run } = transaction
  const { visit } = request.site
  lockFamily(transaction)
  const [effect, repeated, uses] = await Promise.all([
    findEffect(sql, keys.result),
    findEffect(sql, repeatedKey(keys.result)),
    readStepUses(transaction, keys.result, request.site.key),
  ])
  if (effect === undefined) return 'reuse'
  const use = uses.find((each) => each.visit === visit)
  if (use?.doubted === false && effect.undoState === null) return 'reuse'
  const refusal = await findRefusal(transaction, effect.key, request.site)
  if (refusal !== undefined) return refusal
  if (effect.undoState === 'undone') {
    await closeSubject(transaction, repeatSubject(effect.key, visit))
    return 'undone'
  }
  // Of the times that it has been made, only the latest can stand.
  if (repeated !== undefined && repeated.state !== 'released') return 'repeat'

  const wait = effect.runId === run.id ? undefined : waitForUndo(effect, request)
  if (wait !== undefined) return wait

  // What this run has done since an earlier visit counts against it. What it keeps of another run does not.
  const args = gate.typed === undefined ? proposed : (gate.approval?.args ?? proposed)
  const wasApprovedOtherwise =
    gate.approval?.status === 'approved' && canonicalJson(gate.approval.args) !== canonicalJson(effect.args)
  const isDoubtful =
    use !== undefined ||
    effect.undoState !== null ||
    wasApprovedOtherwise ||
    (run.forkEffects === 'repeat' && effect.runId !== run.id) ||
    (await findLaterEffect(transaction, effect, uses.length === 0)) !== undefined
  const standing = isDoubtful
    ? await askAbout(transaction, effect, { ...request, args, typed: gate.typed, risk: verdict.risk }, verdict.terms)
    : 'reuse'
  if (standing === 'reuse') await rely(transaction, effect, request.site)
  return standing
}

/** Before a graph goes on from the results that it has, as in a retry or a fork: its steps whose effects no longer stand. */
export async function reviewEffects(
  services: Services,
  envelope: Envelope,
  request: ReviewRequest,
): Promise<ReviewReply | Waiting> {
  const { program } = await services.pinned.of(envelope.runId)
  return enter(services, envelope, async (transaction) => {
    const stale: Stale[] = []
    const waits: Waiting[] = []
    relyAgain(transaction, request.site.key)
    for (const { key, nodeKey, visit, doubted, undoState } of await readUses(transaction.sql, transaction.run.id)) {
      if (!isWithin(nodeKey, request.site.key)) continue
      const effect = doubted && undoState === null ? await findEffect(transaction.sql, key) : undefined
      const place = { ...request.site, key: nodeKey, visit }
      let standing: Reuse = undoState === null ? 'reuse' : ((await findRefusal(transaction, key, place)) ?? 'repeat')
      if (effect !== undefined) {
        const site = { ...place, path: effect.node }
        standing = await askAbout(
          transaction,
          effect,
          { ...request, site, ifRejected: 'fails', risk: own(program.tools, effect.tool)?.risk },
          effect.voters ?? combineGates([]),
        )
        if (standing === 'reuse') await rely(transaction, effect, place)
      }
      if (standing === 'repeat') stale.push({ key: nodeKey, visit })
      else if (standing !== 'reuse' && standing.status === 'waiting') waits.push(standing)
      else if (standing !== 'reuse') return standing
    }
    return firstToWaitFor(waits) ?? { status: 'reviewed', stale }
  })
}
