# Needs a model:  belay run draft --set topic="our new office"
name: draft
description: Has a model write an announcement, checks it with code, and publishes it once a person approves.

input:
  type: object
  required: [topic]
  properties:
    topic: { type: string, minLength: 1 }

budget: { tokens: 50000, time: 10m }

nodes:
  write:
    type: agent
    instructions: You write announcements of two or three plain sentences. Reply with the announcement alone.
    prompt: "Announce this: ${{ input.topic }}"
    # A failed check goes back to the model, which tries again.
    checks:
      - tool: count_words
        args: { text: "${{ output }}" }
        assert: result.words <= 50
        expected: at most 50 words

  publish:
    type: tool
    tool: publish
    args: { text: "${{ nodes.write }}" }
    # Your comment on a rejection goes back to the model too.
    onReject: { back: write, max: 3 }

output:
  text: "${{ nodes.write }}"
  file: "${{ nodes.publish.file }}"
