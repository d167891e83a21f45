import { UI_MESSAGE_STREAM_HEADERS } from 'ai'
import type { FastifyReply } from 'fastify'
import { z } from 'zod'
import { lastSection, messagesOf, replyMessage, runIdOf, sectionsOf } from '../../../core/chat/messages.js'
import { hasEnded } from '../../../core/contract/run.js'
import { jsonObject, label } from '../../../core/contract/values.js'
import { digest } from '../../../core/values/digest.js'
import type { JsonObject } from '../../../core/values/json.js'
import type { ThreadRun } from '../../../store/threads.js'
import type { ApiContext, App } from '../../context.js'
import { replies, waitSeconds, whileConnected } from '../../http/parameters.js'
import { notFound } from '../../http/problems.js'
import { Conversation } from '../conversation.js'
import { CHAT_ACCESS, EVENT_STREAM, type Following, firstSection, streamReply } from '../stream.js'
import { UiMessageEncoder } from './encoder.js'
import { uiMessageOf } from './messages.js'
import { answersIn, ChatBody, type Message, messageIn, newMessageOf, shownIn } from './request.js'

const tags = ['Chat']
const ofChat = z.object({ graph: label, id: label })
const resetStep = z.stringbool().default(false).describe('Streams text parts. It takes a client of version 7.')

function send(chat: Conversation, http: FastifyReply, following: Following): never {
  // How a connection is kept is up to the server.
  const { connection, ...headers } = UI_MESSAGE_STREAM_HEADERS
  return streamReply(chat, http.headers(headers), following) as never
}

async function takeAnswers(chat: Conversation, message: Message, resetsSteps: boolean): Promise<Following> {
  const run = await chat.run(runIdOf(message.id))
  const reading = await chat.read(run)
  const section = sectionsOf(reading).find(({ id }) => id === message.id)
  if (section === undefined) throw notFound('message', message.id)
  await chat.answer(reading, answersIn(message, replyMessage(reading, section)))
  return { run, section, encoder: new UiMessageEncoder(section.id, resetsSteps, shownIn(message)) }
}

const versionOf = (runs: ThreadRun[]): string => digest(runs.map(({ id, status }) => [id, status])).slice(0, 16)

async function untilOneMoves({ watcher }: ApiContext, runs: ThreadRun[], ms: number, gone: AbortSignal): Promise<void> {
  const open = runs.filter(({ status }) => !hasEnded(status))
  if (open.length === 0) return
  const done = new AbortController()
  const over = AbortSignal.any([gone, done.signal])
  await Promise.race(open.map(({ id, status }) => watcher.until(id, (now) => now.status !== status, ms, over)))
  done.abort()
}

export function aiSdkRoutes(app: App, context: ApiContext): void {
  const config = CHAT_ACCESS
  const writing = {
    tags,
    summary: "Send a message or an answer from the AI SDK's useChat",
    params: z.object({ graph: label }),
    querystring: z.object({ resetStep }),
    body: ChatBody,
    response: replies({ 200: EVENT_STREAM }),
  }
  app.post(
    '/v1/chat/:graph',
    { config: { ...config, decides: true }, schema: writing },
    async ({ caller, params, query, body, headers }, http) => {
      const chat = await Conversation.open(context, caller, params.graph, body.id)
      const message = messageIn(body)
      if (message.role === 'assistant') return send(chat, http, await takeAnswers(chat, message, query.resetStep))
      const run = await chat.send(newMessageOf(message), headers.traceparent)
      if (body.trigger === 'regenerate-message') await chat.tryAgain(run)
      return send(chat, http, {
        run,
        section: firstSection(run),
        encoder: new UiMessageEncoder(run.id, query.resetStep),
      })
    },
  )

  const resuming = {
    tags,
    summary: "Stream a chat's current reply from its start",
    params: ofChat,
    querystring: z.object({ resetStep }),
    response: replies({ 200: EVENT_STREAM, 204: z.undefined().describe('The chat has no message.') }),
  }
  app.get('/v1/chat/:graph/:id/stream', { config, schema: resuming }, async ({ caller, params, query }, http) => {
    const chat = await Conversation.open(context, caller, params.graph, params.id)
    // A reply that has ended is sent too: it may have done so while the client was away.
    const run = await chat.current()
    if (run === undefined) return http.status(204).send(undefined)
    const section = lastSection(await chat.read(run))
    return send(chat, http, { run, section, encoder: new UiMessageEncoder(section.id, query.resetStep) })
  })

  const reading = {
    tags,
    summary: "Read a chat's latest messages as useChat takes them",
    params: ofChat,
    querystring: z.strictObject({
      seen: label.optional().describe("An earlier reply's `version`."),
      wait: waitSeconds.describe('Seconds to hold the reply while the version is `seen` and a run has not ended.'),
    }),
    response: replies({ 200: z.object({ messages: z.array(jsonObject), version: z.string() }) }),
  }
  app.get('/v1/chat/:graph/:id/messages', { config, schema: reading }, async ({ caller, params, query }, http) => {
    const chat = await Conversation.open(context, caller, params.graph, params.id)
    let runs = await chat.recentRuns()
    if (query.wait > 0 && query.seen === versionOf(runs)) {
      await untilOneMoves(context, runs, query.wait * 1000, whileConnected(http))
      runs = await chat.recentRuns()
    }
    const messages = messagesOf(await chat.history(runs)).map(uiMessageOf)
    return { messages: messages as unknown as JsonObject[], version: versionOf(runs) }
  })

  const cancelling = {
    tags,
    summary: 'Cancel an unfinished reply',
    params: ofChat,
    body: z
      .strictObject({
        messageId: label
          .optional()
          .describe('A reply, or the message that it answers. Without it, 409 unless it is clear which is meant.'),
      })
      .nullish(),
    response: replies({ 200: z.object({ messageId: z.string().describe('The reply that is cancelled.') }) }),
  }
  app.post('/v1/chat/:graph/:id/cancel', { config, schema: cancelling }, async ({ caller, params, body }) => {
    const chat = await Conversation.open(context, caller, params.graph, params.id)
    return { messageId: await chat.cancel(body?.messageId) }
  })
}
