name: ticket-question
description: Answers a question from the help articles.

input: { type: object, required: [text] }

nodes:
  answer:
    type: agent
    instructions: You answer a customer's question from the help articles alone, and name the one that you used.
    prompt: "${{ input.text }}"
    tools: [search_help]
    schema:
      type: object
      required: [reply, article]
      properties: { reply: { type: string }, article: { type: string } }
    checks:
      - assert: calls.exists(call, call.error == null && call.result.exists(found, found.name == output.article))
        expected: the name of an article that your search found
    limits: { turns: 6 }

output: { reply: "${{ nodes.answer.reply }}" }
