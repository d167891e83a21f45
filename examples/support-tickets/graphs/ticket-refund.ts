import { codeCheck, graph, gt, size, text, z } from 'belay'
import { listOrders, refund } from '../tools.js'

export const ticketRefund = graph(
  'ticket-refund',
  {
    description: "Proposes a refund of one of the customer's own orders, and makes it once a person approves.",
    input: z.object({ customer: z.string(), text: z.string() }),
  },
  (g) => {
    const { customer, text: ticket } = g.input
    // A node and not the agent's tool, so no words in a ticket can bring up someone else's orders.
    const orders = g.tool(
      'orders',
      listOrders,
      { customer },
      { checks: (output) => [{ assert: gt(size(output), 0), expected: 'a customer with orders' }] },
    )
    const { order, amountUsd } = g.agent('propose', {
      instructions: 'You work out which order a customer wants refunded, and by how much.',
      prompt: text`Their orders: ${orders}\nTheir ticket: ${ticket}`,
      schema: z.object({ order: z.string(), amountUsd: z.number().positive() }),
      checks: (proposal) => [
        codeCheck(
          { orders, proposal },
          ({ orders, proposal }) =>
            orders.some(({ id, totalUsd }) => id === proposal.order && proposal.amountUsd <= totalUsd),
          { expected: "one of this customer's orders, and no more than it cost" },
        ),
      ],
    })
    const paid = g.tool('pay', refund, { customer, order, amountUsd }, { gate: { show: { ticket, orders } } })
    // From the tool's result, so it is true after an edit too.
    return { reply: text`We have refunded $${paid.amountUsd} for order ${paid.order}.` }
  },
)
