// Sends a reply as it is written, in the words of either protocol.

import { Readable } from 'node:stream'
import type { FastifyContextConfig, FastifyReply } from 'fastify'
import { replyMessage, type Section } from '../../core/chat/messages.js'
import type { Draft } from '../../core/chat/reply.js'
import { isAtWork } from '../../core/chat/stop.js'
import type { ThreadMessage } from '../../core/contract/thread.js'
import type { ThreadRun } from '../../store/threads.js'
import { eventStream, whileConnected } from '../http/parameters.js'
import { followRun } from '../runs/follow.js'
import { readingsOf } from '../threads/readings.js'
import type { Conversation } from './conversation.js'

export const CHAT_ACCESS: FastifyContextConfig = { access: ['chat', 'submit'], scoped: true }
export const EVENT_STREAM = { description: 'The reply.', content: { 'text/event-stream': { schema: eventStream } } }

/** All that an end user is told of a failure. */
export const FAILED = 'This reply could not be finished.'

/** Each method gives server-sent events. */
export interface Encoder {
  start(): string
  /** What has changed since the last call. */
  update(message: ThreadMessage, draft: Draft | undefined): string
  finish(message: ThreadMessage): string
}

/** With `outlastsWait`, it stays open while the run waits for someone else. */
export type Following = { run: ThreadRun; section: Section; encoder: Encoder; outlastsWait?: boolean }

export function firstSection({ id, createdAt }: ThreadRun): Section {
  return { id, from: 0, createdAt }
}

async function* encode(chat: Conversation, http: FastifyReply, following: Following): AsyncGenerator<string> {
  const { run, section, encoder, outlastsWait } = following
  const batches = followRun(chat.context, run.id, 0, whileConnected(http), http.request.isStillAllowed)
  yield encoder.start()
  let seen = -1
  for await (const reading of readingsOf(chat.context, chat.caller, run, batches)) {
    const message = replyMessage(reading, section)
    // Another branch may keep a run at work for long after it has asked the user something.
    const hasAsked = message.status === 'input_required' && reading.reply.seq === seen
    const isOver = hasAsked || !(isAtWork(reading.run) || (outlastsWait && message.status === 'waiting'))
    seen = reading.reply.seq
    yield encoder.update(message, isOver ? undefined : reading.reply.draft) || ':\n\n'
    if (isOver) return yield encoder.finish(message)
  }
  // Clients would take a stream that just ends for a whole reply. A broken connection has them connect again.
  http.raw.destroy()
}

export function sendEvents(http: FastifyReply, events: AsyncIterable<string> | string[]): FastifyReply {
  return http
    .type('text/event-stream')
    .headers({ 'cache-control': 'no-store', 'x-accel-buffering': 'no' })
    .send(Readable.from(events, { objectMode: false }))
}

export function streamReply(chat: Conversation, http: FastifyReply, following: Following): FastifyReply {
  return sendEvents(http, encode(chat, http, following))
}
