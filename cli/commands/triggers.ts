import type { Delivery, DeliveryStatus, Trigger } from '../../core/contract/trigger.js'
import { connect } from '../connect.js'
import type { Invocation } from '../invocation.js'
import { type PageFlags, showPage } from '../listing.js'
import { localTime, table } from '../view/text.js'

function triggerRow({ name, graph, scheme, latest }: Trigger): string[] {
  return [name, graph, scheme, latest === null ? 'none' : `${latest.status}, ${localTime(latest.lastAt)}`]
}

function deliveryRow({ lastAt, deliveryId, signed, status, arrivals, runId, reason, code }: Delivery): string[] {
  const outcome = runId ?? reason ?? code ?? ''
  return [localTime(lastAt), deliveryId ?? (signed ? '' : 'not signed'), status, String(arrivals), outcome]
}

export async function triggers(
  invocation: Invocation,
  name: string | undefined,
  { status, limit, after }: PageFlags & { status?: DeliveryStatus },
): Promise<void> {
  const client = connect(invocation)
  const { terminal } = invocation
  if (name === undefined) {
    const list = (all: Trigger[]): string => table([['TRIGGER', 'GRAPH', 'SCHEME', 'LATEST'], ...all.map(triggerRow)])
    return showPage(terminal, await client.listTriggers(), list, 'No triggers.')
  }
  const list = (all: Delivery[]): string =>
    table([['ARRIVED', 'DELIVERY', 'STATUS', 'TIMES', 'RUN OR REASON'], ...all.map(deliveryRow)])
  showPage(terminal, await client.listDeliveries(name, { status, limit, after }), list, 'No deliveries.')
}
