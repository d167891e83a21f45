// Needs no model:  belay run announce --set text="Version 2 is out."

import { graph, lte, text, z } from 'belay'
import { countWords, publish } from '../tools.js'

export const announce = graph(
  'announce',
  {
    description: "Checks an announcement's length, and publishes it once a person approves.",
    input: z.object({ text: z.string().min(1) }),
  },
  (g) => {
    const announcement = { text: g.input.text }
    const length = g.tool('length', countWords, announcement, {
      checks: (output) => [{ assert: lte(output.words, 50), expected: 'at most 50 words' }],
    })
    const published = g.tool('publish', publish, announcement, {
      gate: { title: text`Publish these ${length.words} words?` },
    })
    return { words: length.words, file: published.file }
  },
)
