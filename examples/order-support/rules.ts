// The shop's policy, as far as code can check it. It goes by the agent's calls, and never sees the customer's words.

import { defineTool, type Policy, type SeenCall, z } from 'belay'
import type { Order } from './orders.js'

type Known = Order & { order: string }

/** An order as the agent knows it: what it has looked up, with the status that it was last told. */
function known(id: string, calls: SeenCall[]): Known | undefined {
  const about = calls.filter(({ args }) => args.order === id)
  if (!about.some(({ tool }) => tool === 'get_order')) return undefined
  return Object.assign({}, ...about.map(({ result }) => result))
}

/** A small model does best with a fact and then one plain order. */
function nextStep({ order, status, total }: Known): string {
  const step =
    status === 'returned' ? `Call refund with the amount ${total}.` : 'Write one sentence that tells the customer so.'
  return `Order ${order} is ${status}.\n\n${step}`
}

function onlyIf(tool: string, expected: string, holds: (order: Known, args: SeenCall['args']) => boolean): Policy {
  return {
    tool,
    expected,
    require({ args, calls }) {
      const order = known(args.order, calls)
      if (!order) return `Call get_order for ${args.order} first.`
      return holds(order, args) || nextStep(order)
    },
  }
}

export const rules: Policy[] = [
  onlyIf(
    'refund',
    'a returned order, and its total',
    ({ status, total }, { amount }) => status === 'returned' && amount === total,
  ),
  onlyIf('cancel', 'a pending order', ({ status }) => status === 'pending'),
  {
    tool: 'get_order',
    expected: 'one look-up of each order',
    require({ args, calls }) {
      const order = known(args.order, calls)
      return order ? nextStep(order) : true
    },
  },
]

const Call = z.object({ tool: z.string(), args: z.any(), result: z.any(), error: z.any() })

/** The call that the agent still has to make, in words. */
function missingCall(order: Known | undefined, tried: z.infer<typeof Call>[]): string | undefined {
  if (!order) return 'get_order'
  if (order.status === 'returned') return `refund, with the amount ${order.total}`
  // Only the agent has read what the customer wants, so its own stopped call is the evidence.
  const meantToCancel = tried.some(({ tool, args }) => tool === 'cancel' && args?.order === order.order)
  return order.status === 'pending' && meantToCancel ? `cancel, with the order ${order.order}` : undefined
}

/** It has to give the status, and may speak of a refund or cancellation that was not made only to deny it. */
function isTruthful(reply: string, { status }: Known): boolean {
  const text = reply.toLowerCase()
  const speaksOfAnother = ['refund', 'cancel'].some((word) => !status.startsWith(word) && text.includes(word))
  return text.includes(status) && (!speaksOfAnother || /not\b|n't\b/.test(text))
}

/** The graph's check. The agent is not offered it. */
export const reviewReply = defineTool({
  name: 'review_reply',
  description: "Says whether an agent's work on an order is complete, and its reply agrees with the order's status.",
  input: z.object({ reply: z.string(), calls: z.array(Call) }),
  risk: 'read',
  run({ reply, calls: tried }) {
    const calls = tried.filter(({ error }) => error === null)
    const order = known(calls.findLast(({ tool }) => tool === 'get_order')?.args.order, calls)
    const missing = missingCall(order, tried)
    if (missing || !order)
      return { done: false, expected: 'a tool call', next: `Reply with only a tool call: ${missing}.` }
    const next = `Write only this: "Order ${order.order} is ${order.status}."`
    return { done: isTruthful(reply, order), expected: "the order's status", next }
  },
})
