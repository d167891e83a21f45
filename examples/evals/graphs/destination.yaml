name: destination
description: Finds the city that a customer wants to travel to.
input: { type: object, required: [message], properties: { message: { type: string } } }
nodes:
  extract:
    type: agent
    instructions: You find the city that a customer wants to travel to.
    prompt: "Message: ${{ input.message }}\nWhich city is the destination?"
    schema:
      type: object
      required: [city]
      additionalProperties: false
      properties: { city: { type: string, maxLength: 20 } }
    # Neither check knows the right answer. They only rule out answers that cannot be right.
    checks:
      - assert: output.city.matches('^[A-Z][a-z]+$') && input.message.contains(output.city)
        expected: one city name, copied from the message
      - assert: "!input.message.contains('from ' + output.city)"
        expected: the city that the customer goes to, not the one that they leave from
output: ${{ nodes.extract.city }}
