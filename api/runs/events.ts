import { Readable } from 'node:stream'
import { z } from 'zod'
import { hasEnded, RunEvent } from '../../core/contract/run.js'
import { pageOf } from '../../core/contract/values.js'
import { listEvents } from '../../store/events.js'
import type { ApiContext, App } from '../context.js'
import { eventStream, idParams, limit, replies, whileConnected } from '../http/parameters.js'
import { type EventBatch, followRun, requireProgress, storedEvents } from './follow.js'

const LARGEST_SEQ = 2 ** 31 - 1

const position = z.coerce
  .number()
  .int()
  .transform((seq) => Math.min(Math.max(0, seq), LARGEST_SEQ))
const querystring = z.strictObject({
  after: position.optional().describe('The `seq` to start after.'),
  limit: limit(500, 1000),
  format: z
    .enum(['json', 'sse', 'jsonl'])
    .optional()
    .describe('In place of an Accept header. `jsonl` exports the whole audit log.'),
})
const headers = z.looseObject({ 'last-event-id': position.optional() })

async function* asJsonLines(batches: AsyncIterable<RunEvent[]>): AsyncGenerator<string> {
  for await (const events of batches) yield events.map((event) => `${JSON.stringify(event)}\n`).join('')
}

/** If it ends before the run does, a client connects again and misses nothing. */
async function* asServerSentEvents(batches: AsyncIterable<EventBatch>): AsyncGenerator<string> {
  yield 'retry: 1000\n\n'
  for await (const { events } of batches)
    yield events.map((event) => `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`).join('') || ':\n\n'
}

function formatOf(accept = ''): 'json' | 'sse' | 'jsonl' {
  if (accept.includes('text/event-stream')) return 'sse'
  return /application\/(x-ndjson|jsonl)/.test(accept) ? 'jsonl' : 'json'
}

export function eventRoutes(app: App, context: ApiContext): void {
  const schema = {
    tags: ['Runs'],
    summary: "Read or follow a run's events",
    description: 'With `Accept: text/event-stream` they are streamed until the run ends, from `Last-Event-ID` on.',
    params: idParams,
    querystring,
    headers,
    response: replies({
      200: {
        description: 'A page of events, or a stream of them.',
        content: {
          'application/json': { schema: pageOf(RunEvent) },
          'application/x-ndjson': { schema: z.unknown().meta({ format: 'json-lines' }) },
          'text/event-stream': { schema: eventStream },
        },
      },
      204: z.undefined().describe('A stream that is already at the end of an ended run.'),
    }),
  }
  app.get('/v1/runs/:id/events', { config: { access: ['read', 'owner'] }, schema }, async (request, reply) => {
    const { id } = request.params
    const after = request.headers['last-event-id'] ?? request.query.after ?? 0
    const { status, lastEvent } = await requireProgress(context, id)
    const format = request.query.format ?? formatOf(request.headers.accept)
    const stream = (type: string, lines: AsyncIterable<string>): Promise<never> =>
      reply
        .type(type)
        .headers({ 'cache-control': 'no-store', 'x-accel-buffering': 'no' })
        .send(Readable.from(lines, { objectMode: false }) as never) as never

    if (format === 'jsonl')
      return stream('application/x-ndjson', asJsonLines(storedEvents(context, id, after, lastEvent)))
    if (format === 'sse' && hasEnded(status) && after >= lastEvent) return reply.status(204).send(undefined)
    if (format === 'sse')
      return stream(
        'text/event-stream',
        asServerSentEvents(followRun(context, id, after, whileConnected(reply), request.isStillAllowed)),
      )
    const data = await listEvents(context.database, id, after, request.query.limit)
    const last = data.at(-1)?.seq ?? lastEvent
    return { data, next: last < lastEvent ? String(last) : null }
  })
}
