// The shop's policy, as far as code can check it. The rules see what the agent has looked up, and never the customer's words.

import type { Policy, RuleInput } from 'belay'
import type { Order } from './shop.js'

/** The call's order as the agent knows it: what it has looked up, with the status that it was last told. */
function knownOrder({ args, calls }: RuleInput): Order | undefined {
  const about = calls.filter((call) => call.args.order === args.order)
  if (!about.some(({ tool }) => tool === 'get_order')) return undefined
  return Object.assign({}, ...about.map(({ result }) => result))
}

function onlyIf(tool: string, status: Order['status']): Policy {
  return {
    name: `${tool} only if ${status}`,
    tool,
    expected: `an order that you have looked up, and that is ${status}`,
    require(call) {
      const order = knownOrder(call)
      if (!order) return `Call get_order for ${call.args.order} first.`
      return order.status === status || `Tell the customer: "Sorry, order ${call.args.order} is already ${order.status}."`
    },
  }
}

export const rules: Policy[] = [
  onlyIf('refund', 'returned'),
  onlyIf('cancel', 'pending'),
  {
    name: 'refund the total',
    tool: 'refund',
    expected: "the order's total as the amount",
    require(call) {
      const order = knownOrder(call)
      // The first rule stops a refund of any other order, and this one's advice would only mislead.
      if (order?.status !== 'returned') return true
      return call.args.amount === order.total || `Call refund with the amount ${order.total}.`
    },
  },
]
