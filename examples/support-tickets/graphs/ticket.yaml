name: ticket
description: Answers a support ticket in one of three ways, or hands it to a person.

input:
  type: object
  required: [customer, text]
  properties:
    customer: { type: string, format: email }
    text: { type: string, minLength: 1 }

budget: { tokens: 100000, time: 10m }

nodes:
  classify:
    type: agent
    instructions: >-
      You sort support tickets: a request for a `refund`, a `bug` report, a `question` about using the product, or
      `other`, also when you are unsure. In `quote`, copy the words of the ticket that decide it.
    prompt: "${{ input.text }}"
    schema:
      type: object
      required: [kind, quote]
      properties:
        kind: { enum: [refund, bug, question, other] }
        quote: { type: string, minLength: 1 }
    checks:
      - { assert: input.text.contains(output.quote), expected: a quote copied exactly from the ticket }

  # The model only labels the ticket. What follows from a label is decided here.
  route:
    type: router
    routes:
      - { if: "nodes.classify.kind == 'refund'", to: refund }
      - { if: "nodes.classify.kind == 'bug'", to: bug }
      - { if: "nodes.classify.kind == 'question'", to: question }
    default: person

  refund: { type: graph, graph: ticket-refund, input: "${{ input }}", onError: person }
  bug: { type: graph, graph: ticket-bug, input: "${{ input }}", onError: person }
  question: { type: graph, graph: ticket-question, input: "${{ input }}", onError: person }

  person:
    type: approval
    title: Answer a ticket from ${{ input.customer }}
    show:
      ticket: "${{ input.text }}"
      why: "${{ coalesce(errors.refund.message, errors.bug.message, errors.question.message, 'No route fits it.') }}"
    schema: { type: object, required: [reply], properties: { reply: { type: string, minLength: 1 } } }

output:
  route: "${{ nodes.route }}"
  reply: "${{ coalesce(nodes.refund.reply, nodes.bug.reply, nodes.question.reply, nodes.person.value.reply) }}"
