name: ticket-bug
description: Files a bug report in the customer's own words.

input: { type: object, required: [customer, text] }

nodes:
  describe:
    type: agent
    instructions: You give a bug report a short title. In `quote`, copy the words of the ticket that describe the fault.
    prompt: "${{ input.text }}"
    schema:
      type: object
      required: [title, quote]
      properties: { title: { type: string, maxLength: 80 }, quote: { type: string, minLength: 1 } }
    checks:
      - { assert: input.text.contains(output.quote), expected: a quote copied exactly from the ticket }

  file:
    type: tool
    tool: file_bug
    args:
      customer: "${{ input.customer }}"
      title: "${{ nodes.describe.title }}"
      quote: "${{ nodes.describe.quote }}"

output: { reply: "Thank you. We have filed this as ${{ nodes.file.id }}." }
