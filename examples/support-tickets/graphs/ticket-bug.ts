import { contains, graph, text, z } from 'belay'
import { fileBug } from '../tools.js'

export const ticketBug = graph(
  'ticket-bug',
  {
    description: "Files a bug report in the customer's own words.",
    input: z.object({ customer: z.string(), text: z.string() }),
  },
  (g) => {
    const { title, quote } = g.agent('describe', {
      instructions:
        'You give a bug report a short title. In `quote`, copy the words of the ticket that describe the fault.',
      prompt: g.input.text,
      schema: z.object({ title: z.string().max(80), quote: z.string().min(1) }),
      checks: (output) => [
        { assert: contains(g.input.text, output.quote), expected: 'a quote copied exactly from the ticket' },
      ],
    })
    const filed = g.tool('file', fileBug, { customer: g.input.customer, title, quote })
    return { reply: text`Thank you. We have filed this as ${filed.id}.` }
  },
)
