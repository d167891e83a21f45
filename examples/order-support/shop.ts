import { defineTool, type ToolContext, z } from 'belay'
import { ORDERS, type Order } from './orders.js'

/** Each run has a shop of its own, so that no run finds what another has done. */
const shops = new Map<string, typeof ORDERS>()

function find(id: string, { runId }: ToolContext): Order {
  const shop = shops.get(runId) ?? structuredClone(ORDERS)
  shops.set(runId, shop)
  const order = shop.get(id)
  if (!order) throw Object.assign(new Error(`There is no order ${id}.`), { retryable: false, outcomeUnknown: false })
  return order
}

const getOrder = defineTool({
  name: 'get_order',
  description: "Gives an order's status and total.",
  input: z.object({ order: z.string() }),
  risk: 'read',
  run: ({ order }, context) => ({ order, ...find(order, context) }),
})

// Like a payment provider, these two do as they are told. The shop's policy is the agent's to keep.
const refund = defineTool({
  name: 'refund',
  description: 'Refunds a returned order.',
  input: z.object({ order: z.string(), amount: z.number() }),
  risk: 'irreversible',
  run({ order }, context) {
    find(order, context).status = 'refunded'
    return { status: 'refunded' }
  },
})

const cancel = defineTool({
  name: 'cancel',
  description: 'Cancels a pending order.',
  input: z.object({ order: z.string() }),
  risk: 'irreversible',
  run({ order }, context) {
    find(order, context).status = 'cancelled'
    return { status: 'cancelled' }
  },
})

export const tools = [getOrder, refund, cancel]
