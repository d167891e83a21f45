// Takes a signed delivery to its run, once.

import { oneLine } from '../../core/channels/text.js'
import type { DeliveryReceipt, TriggerConfig } from '../../core/contract/trigger.js'
import { ownershipOf } from '../../core/people/principal.js'
import { matchesSeal, sealOf, visibleHeaders } from '../../core/triggers/headers.js'
import { principalOfTrigger } from '../../core/triggers/templates.js'
import { abridge } from '../../core/values/text.js'
import { putFile } from '../../store/files.js'
import { type DeliveryKey, noteArrival, runOfDelivery, settleDelivery } from '../../store/trigger-deliveries.js'
import type { ApiContext } from '../context.js'
import { Problem } from '../http/problems.js'
import { submitRun } from '../runs/submissions.js'
import { readPayload } from './payload.js'
import { requestOf, type Wanted } from './run-request.js'
import type { Arrival, Verified } from './schemes.js'

const ID_LENGTH = 200
const REASON_LENGTH = 500
const PING = { code: 'ping', reason: 'It only tests the address.' }
const FILTERED = { code: 'filtered', reason: "The trigger's if is false for it." }

type Signed = Arrival & Verified & { name: string; trigger: TriggerConfig }

class StartedMeanwhile extends Error {}

/** The run, its files and the delivery's mark are stored together. Of two copies that come at once, one is rolled back. */
async function start(
  context: ApiContext,
  key: DeliveryKey,
  id: string | null,
  wanted: Wanted,
): Promise<DeliveryReceipt> {
  const caller = principalOfTrigger(key.trigger, wanted)
  const request = { ...wanted.request, metadata: { trigger: key.trigger, deliveryId: id } }
  // In one order, as storing a file locks it.
  const files = wanted.files.toSorted((a, b) => a.reference.id.localeCompare(b.reference.id))
  try {
    const runId = await submitRun(context, { caller }, request, async (sql, runId) => {
      if (!(await settleDelivery(sql, key, { status: 'started', runId }))) throw new StartedMeanwhile()
      for (const { content } of files) await putFile(sql, ownershipOf(caller), content)
    })
    return { status: 'started', runId }
  } catch (error) {
    if (!(error instanceof StartedMeanwhile)) throw error
    return { status: 'repeated', runId: await runOfDelivery(context.database, key) }
  }
}

/** A delivery that was ignored or refused is judged anew when it is sent again, as the config may have been mended. */
export async function receive(context: ApiContext, delivery: Signed): Promise<DeliveryReceipt> {
  const { database, hideSecrets } = context
  const { name, trigger, fingerprint } = delivery
  const toShow = (text: string, length: number): string => abridge(oneLine(hideSecrets(text)), length)
  const key = { trigger: name, fingerprint }
  const id = delivery.id === undefined ? null : toShow(delivery.id, ID_LENGTH)
  const headers = visibleHeaders(delivery.headers)

  const known = await noteArrival(database, key, id, sealOf(trigger, headers, delivery.labels))
  if (known.status === 'started') return { status: 'repeated', runId: known.runId }
  if (!matchesSeal(known.seal, headers))
    throw new Problem(409, 'headers_changed', 'This delivery has come before, with other headers.')
  try {
    const wanted = delivery.isPing ? undefined : requestOf(trigger, await readPayload(trigger, delivery), headers)
    if (wanted !== undefined) return await start(context, key, id, wanted)
    await settleDelivery(database, key, { status: 'ignored', ...(delivery.isPing ? PING : FILTERED) })
    return { status: 'ignored', runId: null }
  } catch (error) {
    if (!(error instanceof Problem)) throw error
    const { status, code } = error
    const reason = toShow(error.message, REASON_LENGTH)
    await settleDelivery(database, key, { status: 'refused', code, reason })
    throw new Problem(status, code, reason)
  }
}
