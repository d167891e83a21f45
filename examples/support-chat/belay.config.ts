import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { defineConfig, defineTool, z } from 'belay'

const REFUNDS = process.env.REFUNDS ?? '.belay/refunds'
const ORDERS = [
  { id: 'A-100', customer: 'customer-1', item: 'Kettle', usd: 40 },
  { id: 'A-101', customer: 'customer-1', item: 'Teapot', usd: 25 },
  { id: 'B-200', customer: 'customer-2', item: 'Toaster', usd: 60 },
]

// Who the customer is comes from the sign-in, and never from the model.
const ordersOf = (user?: string) => ORDERS.filter(({ customer }) => customer === user)

const listOrders = defineTool({
  name: 'list_orders',
  description: "Lists the customer's orders.",
  input: z.object({}),
  risk: 'read',
  run: (_, { caller }) => ordersOf(caller.user).map(({ customer, ...order }) => order),
})

const refund = defineTool({
  name: 'refund',
  description: 'Pays an order back in full, once a supervisor has agreed.',
  input: z.object({ order: z.string(), reason: z.string() }),
  risk: 'irreversible',
  idempotent: true,
  run({ order, reason }, { caller }) {
    const found = ordersOf(caller.user).find(({ id }) => id === order)
    if (found === undefined)
      throw Object.assign(new Error(`The customer has no order ${order}.`), { retryable: false, outcomeUnknown: false })
    // The ledger is a folder with one file for each order, so no order is paid back twice.
    mkdirSync(REFUNDS, { recursive: true })
    writeFileSync(join(REFUNDS, found.id), JSON.stringify({ usd: found.usd, reason }))
    return { refunded: found.usd }
  },
})

export default defineConfig({
  tools: [listOrders, refund],
  policies: [{ tool: 'refund', gate: { approvers: ['supervisor'], title: 'Refund ${{ args.order }}' } }],
  keys: [
    { name: 'supervisor', key: process.env.SUPERVISOR_KEY, roles: ['approve', 'read'] },
    { name: 'shop', key: process.env.SHOP_KEY, roles: ['chat', 'delegate'], graphs: ['support'] },
  ],
  graphs: './graphs',
})
