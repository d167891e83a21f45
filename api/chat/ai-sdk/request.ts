// What `useChat` sends. Its history can be forged, so only the new message or the answers are taken from it.

import { z } from 'zod'
import { requestsIn } from '../../../core/chat/messages.js'
import type { ThreadMessage } from '../../../core/contract/thread.js'
import { anyJson, label } from '../../../core/contract/values.js'
import { isJsonObject } from '../../../core/values/json.js'
import { parseOrRefuse } from '../../http/bodies.js'
import { invalid } from '../../http/problems.js'
import type { Answer, NewMessage } from '../conversation.js'
import type { Shown } from './encoder.js'

export const ChatBody = z.looseObject({
  id: label.describe("The chat's id, which is the thread."),
  messages: z.array(anyJson).optional().describe('Only the last, or the one that `messageId` names, is read.'),
  message: anyJson.optional().describe('In place of `messages`.'),
  trigger: z.string().optional(),
  messageId: z.string().nullish(),
})
type ChatBody = z.infer<typeof ChatBody>

const Part = z.looseObject({
  type: z.string(),
  text: z.string().optional(),
  url: z.string().optional(),
  filename: z.string().optional(),
  mediaType: z.string().optional(),
  toolCallId: z.string().optional(),
  state: z.string().optional(),
  output: anyJson.optional(),
  errorText: z.string().max(100_000).optional(),
  approval: z
    .looseObject({ id: z.string(), approved: z.boolean().optional(), reason: z.string().max(100_000).optional() })
    .optional(),
})
const Message = z.looseObject({ id: label, role: z.enum(['user', 'assistant']), parts: z.array(Part) })
export type Message = z.infer<typeof Message>

export function messageIn({ messages = [], message, messageId }: ChatBody): Message {
  const named = messages.find((each) => isJsonObject(each) && each.id === messageId)
  const meant = message ?? named ?? messages.at(-1)
  if (meant === undefined) throw invalid('invalid_request', [{ path: 'messages', message: 'There is no message' }])
  return parseOrRefuse(z.object({ message: Message }), { message: meant }).message
}

export function newMessageOf({ id, parts }: Message): NewMessage {
  const text = parts.flatMap((part) => (part.type === 'text' ? [part.text ?? ''] : [])).join('\n')
  const files = parts.filter(({ type }) => type === 'file')
  return {
    id,
    text,
    files: files.map(({ url = '', filename, mediaType }) => ({ url, name: filename, type: mediaType })),
  }
}

/** `stored` is the same message as Belay has it. An output counts only for a call that is a question to the user. */
export function answersIn({ parts }: Message, stored: ThreadMessage): Answer[] {
  const questions = requestsIn(stored.parts).filter(({ request }) => request.asks === 'answer')
  return parts.flatMap(({ toolCallId, state, approval, output, errorText }): Answer[] => {
    if (state === 'approval-responded' && approval !== undefined)
      return [{ id: approval.id, agrees: approval.approved === true, reason: approval.reason }]
    const id = questions.find((question) => question.id === toolCallId)?.request.id
    if (id === undefined || (state !== 'output-available' && state !== 'output-error')) return []
    return [{ id, agrees: state === 'output-available', value: output, reason: errorText }]
  })
}

export function shownIn({ parts }: Message): Shown {
  const count = (wanted: string): number => parts.filter(({ type }) => type === wanted).length
  return { calls: parts.flatMap(({ toolCallId }) => toolCallId ?? []), texts: count('text'), files: count('file') }
}
