// An effect that was started and never reported may or may not have happened. Nothing guesses which.

import { setTimeout as delay } from 'node:timers/promises'
import { combineGates } from '../../core/gate/terms.js'
import type { Interrupted } from '../../core/graph/outcome.js'
import { type Json, own, toJson } from '../../core/json.js'
import type { Site } from '../../core/progress.js'
import type { Tool } from '../../harness/tools/toolbox.js'
import { findStanding, openApproval } from '../../store/approvals.js'
import { type Effect, type Entry, release } from '../../store/journal.js'
import type { RunHeader, RunTransaction } from '../../store/run-transaction.js'
import { NOT_YET, persist } from '../entry.js'
import { fault } from '../faults.js'
import { bodyOf, consultGate } from '../gates.js'
import type { Services } from '../services.js'
import type { Closable, Fault, Waiting } from '../types.js'
import { argumentsFor } from './arguments.js'
import { contextOf } from './invoke.js'
import { outcomeSubject, storeResult, withdrawOutcomeQuestion } from './record.js'
import { withDeadline } from './timing.js'

const RECONCILE_EVERY_MS = 1000

export type CutOff = Entry & { effect: Effect }
/** Who wants to know. With `outOfTime`, an effect that did not happen is not made now either. */
export type Inquiry = {
  run: RunHeader
  request: Closable & { site: Site }
  keys: { call: string }
  outOfTime?: boolean
}
export type Resolution = { reply: Fault | Interrupted | Waiting } | { reconcile: CutOff } | 'resolved' | typeof NOT_YET

async function storeFound(
  transaction: RunTransaction,
  { request, keys }: Inquiry,
  entry: CutOff,
  value: Json,
  by: string,
): Promise<void> {
  const { tool, args, edited } = entry.effect
  await storeResult(
    transaction,
    { site: request.site, tool, caller: 'node' },
    {
      key: entry.key,
      call: keys.call,
      value,
      editedArgs: edited ? args : undefined,
      audit: { input: args, confirmedBy: by },
    },
  )
}

async function toolOf(services: Services, call: Inquiry, name: string): Promise<Tool | undefined> {
  const pinned = own((await services.pinned.of(call.run.id)).program.tools, name)
  return pinned && services.harness.toolbox.find(pinned)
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
  const { approval, asked } = await findStanding(transaction, subject, request.site)
  const reconciles = (await toolOf(services, call, tool))?.reconcile !== undefined
  if (approval === undefined && reconciles && !beyondReconciling.has(entry.key)) return { reconcile: entry }

  const body = bodyOf(entry.effect.voters ?? combineGates([]), {
    title: `Did ${tool} take effect?`,
    reason: `The call was cut off before it reported. Approve if it did not happen, and ${call.outOfTime ? 'its node fails, being out of time' : 'it runs'}. Respond with its result if it did.`,
    tool,
    args,
    show: { idempotencyKey: entry.key, mayActUntil: entry.deadline?.toISOString() ?? null },
  })
  const open = approval ?? openApproval(transaction, { subject, asked, site: request.site, kind: 'outcome', body })
  const answer = await consultGate(transaction, open, request)
  switch (answer.status) {
    case 'answered':
      await storeFound(transaction, call, entry, answer.value ?? null, answer.by)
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
  const tool = await toolOf(services, call, name)
  if (tool === undefined) throw new Error(`This worker has no tool named "${name}".`)
  const parsed = await argumentsFor(tool, entry.effect)
  if ('status' in parsed) throw new Error(parsed.message)

  const found = await withDeadline(tool.spec.timeoutMs, async (signal) =>
    tool.reconcile?.(parsed.value, contextOf(call, entry.key, signal)),
  )
  if (typeof found?.done !== 'boolean')
    throw new Error(`The reconcile of ${name} has to return { done: true or false }.`)
  if (!found.done && !entry.overdue) return delay(RECONCILE_EVERY_MS)

  const claim = { key: entry.key, number: entry.claims }
  const value = toJson(found.result)
  await persist(services, call.run.id, async (transaction) => {
    transaction.emit('tool.reconciled', call.request.site.path, { tool: name, step: entry.key, done: found.done })
    if (found.done) await storeFound(transaction, call, entry, value, 'reconcile')
    else await release(transaction.sql, claim, entry.failures)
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
  try {
    await askTool(services, call, entry)
  } catch (err) {
    services.log.warn({ err, runId: call.run.id, tool: entry.effect.tool }, 'A reconcile failed, so a person is asked')
    beyondReconciling.add(entry.key)
  }
}
