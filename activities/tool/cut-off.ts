// An effect that was started and never reported may or may not have happened. Nothing guesses which.

import { setTimeout as delay } from 'node:timers/promises'
import type { Interrupted } from '../../core/engine/outcome.js'
import type { Site } from '../../core/engine/site.js'
import { combineGates } from '../../core/gate/terms.js'
import type { Json } from '../../core/values/json.js'
import {
  closeSubject,
  findLatest,
  findStanding,
  markWindingUp,
  openApproval,
  type Standing,
} from '../../store/approvals.js'
import { withdrawOutcomeQuestion } from '../../store/callbacks.js'
import { type ClaimedEffect, type JournalEntry, outcomeSubject, release } from '../../store/journal.js'
import { findApprovedOrigins } from '../../store/origins.js'
import type { RunHeader, RunTransaction } from '../../store/run-transaction.js'
import { findQueueFor } from '../../store/workers.js'
import { bodyOf, consultGate } from '../approvals.js'
import { NOT_YET, persist } from '../enter.js'
import { fault, safeMessageOf } from '../faults.js'
import type { Services } from '../services.js'
import type { Closable, Fault, Waiting } from '../types.js'
import { referIfOffered } from '../workers/referral.js'
import { argumentsFor } from './arguments.js'
import { findWorkerTool, lacksTool, runHook, storable, type Unusable } from './invoke.js'
import { asTakenEffect, storeFault, storeResult } from './record.js'

const RECONCILE_EVERY_MS = 1000

function reasonOf({ windingUp }: Pick<Inquiry, 'windingUp'>): string {
  const then = windingUp ? '. It is then left unmade, as its node cannot go on' : ', and the node makes its call'
  return `The call was cut off before it reported. Approve if it did not happen${then}. Respond with its result if it did.`
}

export type CutOff = JournalEntry & { effect: ClaimedEffect }
/** Who wants to know. With `windingUp`, an effect that did not happen is not made now either. */
export type Inquiry = {
  run: RunHeader
  request: Closable & { site: Site }
  keys: { call: string }
  windingUp?: boolean
}
export type Resolution = { reply: Fault | Interrupted | Waiting } | { reconcile: CutOff } | 'resolved' | typeof NOT_YET

async function storeFound(
  transaction: RunTransaction,
  { request, keys }: Inquiry,
  entry: CutOff,
  value: Json,
  by: string,
): Promise<void> {
  const { node, tool, args, edited } = entry.effect
  await storeResult(
    transaction,
    { site: { ...request.site, path: node }, tool, caller: 'node' },
    {
      key: entry.key,
      call: keys.call,
      value,
      editedArgs: edited ? args : undefined,
      audit: { input: args, confirmedBy: by },
    },
  )
}

async function storeRefused(
  services: Services,
  transaction: RunTransaction,
  { request }: Inquiry,
  entry: CutOff,
  { error, reason }: Unusable,
): Promise<void> {
  const { node, tool, args, edited } = entry.effect
  const problem = fault('tool_failed', `${tool} failed: ${safeMessageOf(services, error)}`, reason)
  await storeFault(transaction, { site: { ...request.site, path: node }, tool, args, caller: 'node' }, entry.key, {
    ...asTakenEffect(problem),
    editedArgs: edited ? args : undefined,
  })
}

/** The question that counts for this inquiry. One that promised something else for its answer is not left standing. */
async function standingFor(transaction: RunTransaction, call: Inquiry, subject: string): Promise<Standing> {
  const { approval, asked, windingUp } = call.windingUp
    ? await findLatest(transaction, subject)
    : await findStanding(transaction, subject, call.request.site)
  if (approval === undefined || approval.status === 'approved' || approval.status === 'answered')
    return { approval, asked }
  if (call.windingUp && !windingUp && approval.status === 'pending') {
    const reworded = { ...approval, reason: reasonOf(call), ifRejected: 'changes_nothing' as const }
    markWindingUp(transaction, reworded)
    return { approval: reworded, asked }
  }
  if (windingUp !== (call.windingUp ?? false)) {
    await closeSubject(transaction, subject)
    return { asked }
  }
  // Only the end of its step's time expires such a question, which is no answer to it.
  const closed = call.windingUp ? ['expired', 'cancelled', 'superseded'] : ['expired']
  return closed.includes(approval.status) ? { asked } : { approval, asked }
}

/** Whether a person has declined to say, while the effect's node was still at work. That has failed the node already. */
export async function wasDeclined(transaction: RunTransaction, { key, claims }: JournalEntry): Promise<boolean> {
  const { approval, windingUp } = await findLatest(transaction, outcomeSubject({ key, number: claims }))
  return approval?.status === 'rejected' && !windingUp
}

async function canReconcile(services: Services, { sql, run }: RunTransaction, name: string): Promise<boolean> {
  if (await lacksTool(services, run, name)) return (await findQueueFor(sql, { kind: 'reconcile', name })) !== undefined
  return (await findWorkerTool(services, run, name))?.reconcile !== undefined
}

/** `beyondReconciling` holds the keys for which only a person can answer. */
export async function resolveCutOff(
  services: Services,
  transaction: RunTransaction,
  call: Inquiry,
  entry: CutOff,
  beyondReconciling: Set<string>,
): Promise<Resolution> {
  const { request } = call
  const { tool, args } = entry.effect
  const claim = { key: entry.key, number: entry.claims }
  const subject = outcomeSubject(claim)
  const { approval, asked } = await standingFor(transaction, call, subject)
  const reconciles = await canReconcile(services, transaction, tool)
  if (approval === undefined && reconciles && !beyondReconciling.has(entry.key)) return { reconcile: entry }

  const body = bodyOf(entry.effect.voters ?? combineGates([]), {
    title: `Did ${tool} take effect?`,
    reason: reasonOf(call),
    ifRejected: call.windingUp ? 'changes_nothing' : null,
    tool,
    args,
    schema: (await findWorkerTool(services, transaction.run, tool))?.spec.output ?? null,
    origins: approval ? null : await findApprovedOrigins(transaction, tool, args),
    show: { idempotencyKey: entry.key, mayActUntil: entry.deadline?.toISOString() ?? null },
  })
  const site = { ...request.site, path: entry.effect.node }
  const open =
    approval ?? openApproval(transaction, { subject, asked, site, kind: 'outcome', body, windingUp: call.windingUp })
  const answer = await consultGate(transaction, open, request)
  switch (answer.status) {
    case 'answered':
      await storeFound(transaction, call, entry, answer.value ?? null, answer.by)
      await withdrawOutcomeQuestion(transaction, claim)
      return 'resolved'
    case 'approved':
      // Until its deadline, the first try may be alive and about to act.
      if (!entry.overdue) return NOT_YET
      await release(transaction.sql, claim, 0)
      return 'resolved'
    case 'rejected':
    case 'expired':
      return {
        reply: fault(
          'tool_failed',
          `It is not known whether ${tool} took effect, and nobody has said.`,
          'outcome_unknown',
        ),
      }
    default:
      return { reply: answer }
  }
}

/** "It happened" is believed at once, the opposite only after the first try's deadline. */
async function askTool(services: Services, call: Inquiry, entry: CutOff): Promise<void> {
  const name = entry.effect.tool
  const tool = await findWorkerTool(services, call.run, name)
  if (tool === undefined) throw new Error(`This worker has no tool named "${name}".`)
  const parsed = await argumentsFor(tool, entry.effect)
  if ('status' in parsed) throw new Error(parsed.message)

  const found = await runHook(services, call.run, { tool, node: entry.effect.node, key: entry.key }, (context) =>
    tool.reconcile?.(parsed.value, context),
  )
  if (typeof found?.done !== 'boolean')
    throw new Error(`The reconcile of ${name} has to return { done: true or false }.`)
  if (!found.done && !entry.overdue) return delay(RECONCILE_EVERY_MS)

  const claim = { key: entry.key, number: entry.claims }
  const result = storable(found.result, 'The result that its reconcile found')
  await persist(services, call.run.id, async (transaction) => {
    transaction.emit('tool.reconciled', entry.effect.node, { tool: name, step: entry.key, done: found.done })
    if (!found.done) await release(transaction.sql, claim, entry.failures)
    else if (result.status === 'returned') await storeFound(transaction, call, entry, result.value, 'reconcile')
    else await storeRefused(services, transaction, call, entry, result)
    await withdrawOutcomeQuestion(transaction, claim)
  })
}

/** If the tool cannot say, the effect's key is added to `beyondReconciling`. */
export async function reconcile(
  services: Services,
  call: Inquiry,
  entry: CutOff,
  beyondReconciling: Set<string>,
): Promise<void> {
  const name = entry.effect.tool
  if (await lacksTool(services, call.run, name)) await referIfOffered(services.database, { kind: 'reconcile', name })
  try {
    await askTool(services, call, entry)
  } catch (err) {
    services.log.warn({ err, runId: call.run.id, tool: name }, 'A reconcile failed, so a person is asked')
    beyondReconciling.add(entry.key)
  }
}
