import type { ResumeEntry } from '@ag-ui/core'
import { z } from 'zod'
import { messagesOf, type Reading, replyMessages, sectionsOf, userMessage } from '../../../core/chat/messages.js'
import { label } from '../../../core/contract/values.js'
import { isJsonObject } from '../../../core/values/json.js'
import type { ApiContext, App } from '../../context.js'
import { replies } from '../../http/parameters.js'
import { Problem } from '../../http/problems.js'
import { Conversation, notYours, requestIdsOf } from '../conversation.js'
import { CHAT_ACCESS, EVENT_STREAM, type Following, sendEvents, streamReply } from '../stream.js'
import { AgUiEncoder, emptyRun, type RunIds, refusal } from './encoder.js'
import { answerOf, newMessageIn, RunInput, resumeIn } from './request.js'

const isAsking = (reading: Reading): boolean => requestIdsOf(reading).length > 0

/** A resume answers all the interrupts of one run, which is returned as it was before. */
async function resume(chat: Conversation, history: Reading[], entries: ResumeEntry[]): Promise<Reading> {
  const ids = entries.map(({ interruptId }) => interruptId)
  const reading = history.find(({ approvals }) => approvals.some(({ approval }) => approval.id === ids[0]))
  if (reading === undefined) throw notYours()
  const answers = entries.map((entry) => {
    const approval = reading.approvals.find((each) => each.approval.id === entry.interruptId)?.approval
    if (approval === undefined) throw notYours()
    if (approval.status === 'expired' && entry.status === 'resolved')
      throw new Problem(409, 'expired', 'The time to answer this has run out.')
    return answerOf(entry, approval)
  })
  const open = requestIdsOf(reading)
  // A resume that is sent again names none of the interrupts that have come since.
  if (open.some((id) => ids.includes(id)) && !open.every((id) => ids.includes(id)))
    throw new Problem(409, 'interrupts_open', 'A resume has to answer every open interrupt.')
  await chat.answer(reading, answers)
  return reading
}

/** Carries out what the client has sent, and says what it is then shown. */
async function take(chat: Conversation, ids: RunIds, body: RunInput, trace: unknown): Promise<Following | undefined> {
  const [entries, message, history] = [resumeIn(body), newMessageIn(body), await chat.history()]
  const resumed = entries.length > 0 ? await resume(chat, history, entries) : undefined
  const isNew = message !== undefined && !history.some(({ run }) => userMessage(run).id === message.id)
  if (isNew && resumed === undefined && history.some(isAsking))
    throw new Problem(409, 'interrupts_open', 'The thread has an open interrupt. Send no new message to get it again.')
  const sent = message && (isNew || resumed === undefined) ? await chat.send(message, trace) : undefined

  const outlastsWait = isJsonObject(body.forwardedProps) && body.forwardedProps.wait === true
  const waiting = outlastsWait ? history.find(({ run }) => run.status === 'waiting') : undefined
  const id = sent?.id ?? (resumed ?? history.find(isAsking) ?? waiting)?.run.id ?? (await chat.current())?.id
  if (id === undefined) return undefined
  const run = await chat.run(id)
  const reading = history.find((each) => each.run.id === id) ?? (await chat.read(run))
  const index = Math.max(
    0,
    replyMessages(reading).findIndex(({ status }) => status === 'input_required'),
  )
  const sections = sectionsOf(reading)
  const section = sections.at(isAsking(reading) ? index : -1) ?? sections[0]
  const messages = messagesOf(history.includes(reading) ? history : [...history, reading])
  // A reply to a message is told in full as events. The sections after the followed one come as part of it.
  const later = sections.slice(sections.indexOf(section) + 1).map((each) => each.id)
  const shown = messages
    .filter((each) => !later.includes(each.id))
    .map((each) => (sent !== undefined && each.id === section.id ? { ...each, parts: [] } : each))
  return { run, section, encoder: new AgUiEncoder(ids, shown), outlastsWait }
}

export function agUiRoutes(app: App, context: ApiContext): void {
  const schema = {
    tags: ['Chat'],
    summary: 'Run an AG-UI agent: send a message, resume, or follow the current reply',
    params: z.object({ graph: label }),
    body: RunInput,
    response: replies({ 200: EVENT_STREAM }),
  }
  const config = { ...CHAT_ACCESS, decides: true }
  app.post('/v1/ag-ui/:graph', { config, schema }, async ({ caller, params, body, headers }, http) => {
    const ids = { threadId: body.threadId, runId: body.runId }
    const chat = await Conversation.open(context, caller, params.graph, body.threadId)
    try {
      const following = await take(chat, ids, body, headers.traceparent)
      return (following ? streamReply(chat, http, following) : sendEvents(http, [emptyRun(ids)])) as never
    } catch (error) {
      if (!(error instanceof Problem)) throw error
      return sendEvents(http, [refusal(ids, error.code, error.message)]) as never
    }
  })
}
