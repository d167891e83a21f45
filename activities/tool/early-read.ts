// A read that nothing limits does not wait for its claim. If it is quick, one transaction records all of it.

import { activityInfo } from '@temporalio/activity'
import type { RunTransaction } from '../../store/run-transaction.js'
import { currentExecution, enterLate, takenOver } from '../enter.js'
import type { Services } from '../services.js'
import type { Envelope, ToolReply } from '../types.js'
import { admit, isUntouched } from './admit.js'
import { argumentsFor } from './arguments.js'
import { execute, type UnderWay } from './execute.js'
import { auditOf } from './gate.js'
import { invokeInTime } from './invoke.js'
import { emitStart, type Offer, offerResult, ranWith, storeResult, type ToolResultRecord } from './record.js'
import type { Screened } from './screen.js'
import { STILL_RUNNING, waitAtMost } from './timing.js'

const CLAIM_AFTER_MS = 10

function mayStartEarly({ request, tool, isEffect, verdict, rules }: Screened): boolean {
  if (rules.length > 0) return false
  const { concurrency, costUsd } = tool.spec
  const isLimited = concurrency || costUsd || (request.workspace !== undefined && tool.workspace !== 'none')
  return tool.run !== undefined && !isEffect && verdict.action === 'allow' && !verdict.waived && !isLimited
}

/** A call that kills its worker before its claim leaves no trace. A local activity's tries are not even counted. */
function mayHaveKilledWorker({ roster }: Services): boolean {
  const { attempt, isLocal } = activityInfo()
  return attempt > 1 || (isLocal && roster.sawCrash)
}

function recordWhole(
  services: Services,
  envelope: Envelope,
  call: Screened,
  { value, text }: Pick<ToolResultRecord, 'value' | 'text'>,
  durationMs: number,
): Promise<ToolReply> {
  const { run, request, keys, args } = call
  const allowed = auditOf(call, 'policy')
  const audit = { input: args, attempt: 1, durationMs, ...allowed, costUsd: 0 }
  const kept = { key: keys.call, call: keys.call, value, text, audit, ranWith: ranWith(request, args) }
  const record = (transaction: RunTransaction, offer: Offer): Promise<ToolReply> => {
    emitStart(transaction, request, { key: keys.call, number: 1 }, allowed)
    return storeResult(transaction, request, kept, offer)
  }
  return enterLate(services, envelope, record, (sql) => offerResult({ sql, run }, request, kept))
}

async function claimLate(
  services: Services,
  envelope: Envelope,
  call: Screened,
  underWay: UnderWay,
): Promise<ToolReply | undefined> {
  const admission = await enterLate(
    services,
    envelope,
    (transaction, untouched: boolean) => admit(services, transaction, call, new Set(), untouched),
    (sql) => isUntouched(sql, envelope, call),
  ).catch((error: unknown) => {
    underWay.stop(error)
    throw error
  })
  if (typeof admission === 'symbol' || !('clearance' in admission)) return void underWay.stop(takenOver())
  const result = await execute(services, call, admission.clearance, underWay)
  return result.status === 'unknown' ? undefined : result
}

/** Undefined if the call has to go the usual way. */
export async function readEarly(
  services: Services,
  envelope: Envelope,
  call: Screened,
): Promise<ToolReply | undefined> {
  if (!mayStartEarly(call) || mayHaveKilledWorker(services) || envelope.execution !== currentExecution())
    return undefined
  const parsed = await argumentsFor(call.tool, call)
  if ('status' in parsed || !(await isUntouched(services.database, envelope, call))) return undefined

  const controller = new AbortController()
  const outcome = invokeInTime(services, call, parsed.value, controller.signal)
  const made = await waitAtMost(outcome, CLAIM_AFTER_MS)
  if (made !== STILL_RUNNING && made.result !== STILL_RUNNING && made.result.status === 'returned')
    return recordWhole(services, envelope, call, made.result, Date.now() - made.startedAt)
  return claimLate(services, envelope, call, { outcome, stop: (reason) => controller.abort(reason) })
}
