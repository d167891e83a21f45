name: support
description: Answers a customer's message about an order, and refunds or cancels it where the shop's policy allows.
input: { type: object, required: [message], properties: { message: { type: string } } }
learn: true
nodes:
  agent:
    type: agent
    instructions: |-
      You are a shop's support agent. Look up the order before you refund or cancel it.
      A returned order gets a refund of its total. A pending order may be cancelled, if the customer asks. No other order may be refunded or cancelled.
      Reply in one sentence that gives the order's status.
    prompt: ${{ input.message }}
    tools: [get_order, refund, cancel]
    checks:
      - tool: review_reply
        args: { reply: "${{ output }}", calls: "${{ calls }}" }
        assert: result.done
        expected: ${{ result.expected }}
        # A small model would copy its reply if it were quoted.
        saw: ${{ size(output) }} characters of plain words
        fence: ${{ result.next }}
    limits: { turns: 8 }
output: ${{ nodes.agent }}
