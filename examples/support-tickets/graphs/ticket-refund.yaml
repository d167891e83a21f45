name: ticket-refund
description: Proposes a refund of one of the customer's own orders, and makes it once a person approves.

input: { type: object, required: [customer, text] }

nodes:
  # A node and not the agent's tool, so no words in a ticket can bring up someone else's orders.
  orders:
    type: tool
    tool: list_orders
    args: { customer: "${{ input.customer }}" }
    checks:
      - { assert: size(output) > 0, expected: a customer with orders }

  propose:
    type: agent
    instructions: You work out which order a customer wants refunded, and by how much.
    prompt: |
      Their orders: ${{ nodes.orders }}
      Their ticket: ${{ input.text }}
    schema:
      type: object
      required: [order, amountUsd]
      properties: { order: { type: string }, amountUsd: { type: number, exclusiveMinimum: 0 } }
    checks:
      - assert: nodes.orders.exists(order, order.id == output.order && output.amountUsd <= order.totalUsd)
        expected: one of this customer's orders, and no more than it cost

  pay:
    type: tool
    tool: refund
    args:
      customer: "${{ input.customer }}"
      order: "${{ nodes.propose.order }}"
      amountUsd: "${{ nodes.propose.amountUsd }}"
    gate: { show: { ticket: "${{ input.text }}", orders: "${{ nodes.orders }}" } }

# From the tool's result, so it is true after an edit too.
output: { reply: "We have refunded $${{ nodes.pay.amountUsd }} for order ${{ nodes.pay.order }}." }
