name: support
description: Talks to a customer about their orders.
serve: [chat]
budget: { tokens: 200000 }
nodes:
  reply:
    type: agent
    instructions: |
      You are the support desk of a small shop. Be brief.
      Look the customer's orders up before you speak of them, and use ask_user if it is unclear which one they mean.
      A supervisor decides on each refund. Say so as you request one, and never promise how it will end.
    prompt: ${{ input.message }}
    tools: [list_orders, refund, ask_user]
output: ${{ nodes.reply }}
