// What an AG-UI client sends. Its history, state, context and tools are not trusted, and so not read.

import { contentToText, type ResumeEntry } from '@ag-ui/core'
import { ResumeEntrySchema, UserMessageSchema } from '@ag-ui/core/schemas'
import { z } from 'zod'
import { asksForValue } from '../../../core/chat/audience.js'
import type { Approval } from '../../../core/contract/approval.js'
import { anyJson, label } from '../../../core/contract/values.js'
import { isJsonObject, type Json } from '../../../core/values/json.js'
import { parseOrRefuse } from '../../http/bodies.js'
import { invalid } from '../../http/problems.js'
import type { Attachment } from '../attachments.js'
import type { Answer, NewMessage } from '../conversation.js'

export const RunInput = z.looseObject({
  threadId: label,
  runId: label,
  messages: z.array(anyJson).default([]).describe("Only the last is read, if it is the user's."),
  resume: z.array(anyJson).nullish(),
  forwardedProps: anyJson.optional().describe('With `{ "wait": true }`, the run stays open while staff decide.'),
})
export type RunInput = z.infer<typeof RunInput>

const YesOrNo = z.looseObject({ approved: z.boolean(), reason: z.string().max(100_000).optional() })

export function newMessageIn({ messages }: RunInput): NewMessage | undefined {
  const last = messages.at(-1)
  if (!isJsonObject(last) || last.role !== 'user') return undefined
  const schema = z.object({ message: UserMessageSchema.extend({ id: label }) })
  const { id, content } = parseOrRefuse(schema, { message: last }).message
  const files = (typeof content === 'string' ? [] : content).flatMap((part): Attachment[] => {
    if (part.type === 'text') return []
    const { type, value, mimeType } = part.source
    const name = isJsonObject(part.metadata) ? part.metadata.filename : undefined
    const url = type === 'data' ? `data:;base64,${value}` : type === 'file' ? `/v1/files/${value}` : value
    return [{ url, type: mimeType, name: typeof name === 'string' ? name : undefined }]
  })
  return { id, text: contentToText(content), files }
}

export function resumeIn({ resume }: RunInput): ResumeEntry[] {
  return parseOrRefuse(z.object({ resume: z.array(ResumeEntrySchema) }), { resume: resume ?? [] }).resume
}

export function answerOf({ interruptId: id, status, payload }: ResumeEntry, approval: Approval): Answer {
  if (status === 'cancelled') return { id, agrees: false }
  if (asksForValue(approval)) return { id, agrees: true, value: payload as Json }
  const { approved, reason, editedArgs } = parseOrRefuse(z.object({ payload: YesOrNo }), { payload }).payload
  if (editedArgs === undefined) return { id, agrees: approved, reason }
  throw invalid('invalid_request', [{ path: 'payload.editedArgs', message: 'Arguments cannot be edited in a chat' }])
}
