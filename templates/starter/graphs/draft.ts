// Needs a model:  belay run draft --set topic="our new office"

import { graph, lte, text, toolCheck, z } from 'belay'
import { countWords, publish } from '../tools.js'

export const draft = graph(
  'draft',
  {
    description: 'Has a model write an announcement, checks it with code, and publishes it once a person approves.',
    input: z.object({ topic: z.string().min(1) }),
    budget: { tokens: 50_000, time: '10m' },
  },
  (g) => {
    const write = g.agent('write', {
      instructions: 'You write announcements of two or three plain sentences. Reply with the announcement alone.',
      prompt: text`Announce this: ${g.input.topic}`,
      // A failed check goes back to the model, which tries again.
      checks: (output) => [
        toolCheck(countWords, { text: output }, ({ words }) => ({
          assert: lte(words, 50),
          expected: 'at most 50 words',
        })),
      ],
    })
    // Your comment on a rejection goes back to the model too.
    const published = g.tool('publish', publish, { text: write }, { onReject: { back: write, max: 3 } })
    return { text: write, file: published.file }
  },
)
