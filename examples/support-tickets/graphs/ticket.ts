import { coalesce, contains, eq, graph, text, z } from 'belay'
import { ticketBug } from './ticket-bug.js'
import { ticketQuestion } from './ticket-question.js'
import { ticketRefund } from './ticket-refund.js'

export const ticket = graph(
  'ticket',
  {
    description: 'Answers a support ticket in one of three ways, or hands it to a person.',
    input: z.object({ customer: z.email(), text: z.string().min(1) }),
    budget: { tokens: 100_000, time: '10m' },
  },
  (g) => {
    const { kind } = g.agent('classify', {
      instructions:
        'You sort support tickets: a request for a `refund`, a `bug` report, a `question` about using the product, or ' +
        '`other`, also when you are unsure. In `quote`, copy the words of the ticket that decide it.',
      prompt: g.input.text,
      schema: z.object({ kind: z.enum(['refund', 'bug', 'question', 'other']), quote: z.string().min(1) }),
      checks: (output) => [
        { assert: contains(g.input.text, output.quote), expected: 'a quote copied exactly from the ticket' },
      ],
    })

    // The model only labels the ticket. What follows from a label is decided here.
    const route = g.router('route', {
      routes: [
        { if: eq(kind, 'refund'), to: 'refund' },
        { if: eq(kind, 'bug'), to: 'bug' },
        { if: eq(kind, 'question'), to: 'question' },
      ],
      default: 'person',
    })
    const refund = g.graph('refund', ticketRefund, g.input, { onError: 'person' })
    const bug = g.graph('bug', ticketBug, g.input, { onError: 'person' })
    const question = g.graph('question', ticketQuestion, g.input, { onError: 'person' })

    const why = coalesce(
      g.errorOf(refund).message,
      g.errorOf(bug).message,
      g.errorOf(question).message,
      'No route fits it.',
    )
    const person = g.approval('person', {
      title: text`Answer a ticket from ${g.input.customer}`,
      show: { ticket: g.input.text, why },
      schema: z.object({ reply: z.string().min(1) }),
    })
    const reply = coalesce(refund.reply, bug.reply, question.reply, person.value.reply)
    return { route, reply }
  },
)
