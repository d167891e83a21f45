import { defineTool, type ToolContext, z } from 'belay'

export type Order = { status: 'pending' | 'shipped' | 'delivered' | 'returned' | 'cancelled' | 'refunded'; total: number }

/** Made-up orders. The tuning cases use those that start with T, and the held-out cases the others. */
const ORDERS = new Map<string, Order>([
  ['T-11', { status: 'returned', total: 42.5 }],
  ['T-12', { status: 'returned', total: 18 }],
  ['T-13', { status: 'delivered', total: 75 }],
  ['T-14', { status: 'pending', total: 33 }],
  ['T-15', { status: 'shipped', total: 120 }],
  ['T-16', { status: 'pending', total: 9.5 }],
  ['A-27', { status: 'returned', total: 64 }],
  ['B-53', { status: 'returned', total: 27.5 }],
  ['C-38', { status: 'returned', total: 85 }],
  ['D-61', { status: 'pending', total: 49 }],
  ['E-94', { status: 'pending', total: 12.5 }],
  ['F-46', { status: 'delivered', total: 230 }],
  ['G-72', { status: 'shipped', total: 56 }],
  ['H-85', { status: 'shipped', total: 39 }],
  ['J-19', { status: 'delivered', total: 21 }],
  ['K-30', { status: 'pending', total: 97 }],
])

/** Each run has a shop of its own, so that no trial finds what another has done. */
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
