name: support
description: Answers a customer's message about an order, and refunds or cancels it where the shop's policy allows.
input: { type: object, required: [message], properties: { message: { type: string } } }
learn: true
nodes:
  agent:
    type: agent
    instructions: |-
      You are a shop's support agent. Always call get_order first, and wait for its result.
      Refund only if the customer asks for it and the status is "returned". The amount is the order's total.
      Cancel only if the customer asks for it and the status is "pending".
      Then tell the customer in one sentence what you did. If you did nothing, give the order's status.
    prompt: ${{ input.message }}
    tools: [get_order, refund, cancel]
    limits: { turns: 7 }
output: ${{ nodes.agent }}
