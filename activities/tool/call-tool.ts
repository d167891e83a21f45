// A tool call from start to end: it is screened, admitted under the run's lock, and executed.

import { enter, enterWhenFree } from '../enter.js'
import type { Services } from '../services.js'
import type { Envelope, ToolReply, ToolRequest, Waiting } from '../types.js'
import type { Isolation } from '../workers/quarantine.js'
import { admit, isUntouched, refuse } from './admit.js'
import { reconcile } from './cut-off.js'
import { readEarly } from './early-read.js'
import { execute } from './execute.js'
import { clearTheWay, followPending } from './pending.js'
import { type Screened, screen } from './screen.js'

type Made = ToolReply | Waiting | { isolate: Isolation }

export async function callTool(
  services: Services,
  envelope: Envelope,
  request: ToolRequest,
): Promise<ToolReply | Waiting> {
  const screened = await screen(services, envelope, request)
  if ('refusal' in screened)
    return enter(services, envelope, (transaction) => refuse(services, transaction, request, screened))

  for (let isolation: Isolation = 'none'; ; ) {
    const call: Screened = { ...screened, isolation }
    const reply: Made = await services.quarantine.run(isolation, () => makeCall(services, envelope, call))
    if (!('isolate' in reply)) return reply
    isolation = reply.isolate
  }
}

async function makeCall(services: Services, envelope: Envelope, screened: Screened): Promise<Made> {
  const read = await readEarly(services, envelope, screened)
  if (read !== undefined) return read

  const beyondReconciling = new Set<string>()
  for (let call = screened; ; ) {
    const admission = await enterWhenFree(
      services,
      envelope,
      (transaction, untouched: boolean) => admit(services, transaction, call, beyondReconciling, untouched),
      (sql) => isUntouched(sql, envelope, call),
    )
    if ('reply' in admission) return admission.reply
    if ('isolate' in admission) return admission
    if ('repeat' in admission) call = { ...call, keys: admission.repeat }
    else if ('reconcile' in admission) await reconcile(services, call, admission.reconcile, beyondReconciling)
    else if ('clearance' in admission) {
      const result = await execute(services, call, admission.clearance)
      if (result.status !== 'unknown') return result
      // While the tool still runs, its word that nothing has happened yet proves nothing.
      if (result.stray) beyondReconciling.add(call.keys.result)
    } else {
      const seeTo = admission.pending.key === call.keys.result ? followPending : clearTheWay
      const reply = await seeTo(services, call, admission.pending, admission.now)
      if (reply !== undefined) return reply
    }
  }
}
