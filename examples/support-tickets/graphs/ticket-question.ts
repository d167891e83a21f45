import { codeCheck, graph, z } from 'belay'
import { searchHelp } from '../tools.js'

export const ticketQuestion = graph(
  'ticket-question',
  { description: 'Answers a question from the help articles.', input: z.object({ text: z.string() }) },
  (g) => {
    const answer = g.agent('answer', {
      instructions: "You answer a customer's question from the help articles alone, and name the one that you used.",
      prompt: g.input.text,
      tools: [searchHelp],
      schema: z.object({ reply: z.string(), article: z.string() }),
      checks: (output, calls) => [
        codeCheck(
          { article: output.article, calls },
          ({ article, calls }) =>
            calls.some(({ error, result }) => !error && result.some(({ name }: { name: string }) => name === article)),
          { expected: 'the name of an article that your search found' },
        ),
      ],
      limits: { turns: 6 },
    })
    return { reply: answer.reply }
  },
)
