# Needs no model:  belay run announce --set text="Version 2 is out."
name: announce
description: Checks an announcement's length, and publishes it once a person approves.

input:
  type: object
  required: [text]
  properties:
    text: { type: string, minLength: 1 }

nodes:
  length:
    type: tool
    tool: count_words
    args: { text: "${{ input.text }}" }
    checks:
      - { assert: output.words <= 50, expected: at most 50 words }

  publish:
    type: tool
    tool: publish
    args: { text: "${{ input.text }}" }
    gate: { title: "Publish these ${{ nodes.length.words }} words?" }

output:
  words: "${{ nodes.length.words }}"
  file: "${{ nodes.publish.file }}"
