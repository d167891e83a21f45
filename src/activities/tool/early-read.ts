// A `local` read that nothing limits needs no claim: it is made first, and then recorded in one transaction.

import { cancellationSignal } from '@temporalio/activity'
import type { RunTransaction } from '../../store/run-transaction.js'
import { currentExecution, enterToRecord } from '../entry.js'
import type { Services } from '../services.js'
import type { Envelope, ToolReply } from '../types.js'
import { isUntouched } from './admit.js'
import { argumentsFor } from './arguments.js'
import { invokeInTime, type Try } from './invoke.js'
import { type Offer, offerResult, storeResult } from './record.js'
import type { Screened } from './screen.js'
import { STILL_RUNNING } from './timing.js'

function needsNoClaim({ request, tool, isEffect, verdict }: Screened): boolean {
  const { local, concurrency, costUsd } = tool.spec
  const usesFiles = request.workspace !== undefined && tool.workspace !== 'none'
  return local === true && !isEffect && verdict.action === 'allow' && !concurrency && !costUsd && !usesFiles
}

/** Without a reply, the call goes the usual way, where a try that was `made` and failed is counted. */
export async function readQuickly(
  services: Services,
  envelope: Envelope,
  call: Screened,
): Promise<{ reply: ToolReply } | { made?: Try }> {
  const { run, request, keys, verdict, args } = call
  if (!needsNoClaim(call) || envelope.execution !== currentExecution()) return {}
  const parsed = await argumentsFor(call.tool, call)
  if ('status' in parsed || !(await isUntouched(services.database, envelope, call))) return {}

  const made = await invokeInTime(services, call, parsed.value, cancellationSignal())
  const { result } = made
  if (result === STILL_RUNNING || result.status !== 'returned') return { made }

  const permit = { attempt: 1, risk: verdict.risk, verdict: verdict.reason, allowedBy: 'policy' }
  const audit = { input: args, durationMs: Date.now() - made.startedAt, ...permit, costUsd: 0 }
  const kept = { key: keys.call, call: keys.call, value: result.value, audit }
  const record = (transaction: RunTransaction, offer: Offer): Promise<ToolReply> => {
    transaction.stir()
    transaction.emit('tool.started', request.site.path, { tool: request.tool, step: keys.call, ...permit })
    return storeResult(transaction, request, kept, offer)
  }
  return { reply: await enterToRecord(services, envelope, record, (sql) => offerResult({ sql, run }, request, kept)) }
}
