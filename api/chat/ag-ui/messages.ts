// Messages and interrupts as AG-UI has them.

import type { AssistantMessage, Interrupt, Message, ToolMessage } from '@ag-ui/core'
import { requestsIn } from '../../../core/chat/messages.js'
import type { MessagePart, ThreadMessage, ToolPart } from '../../../core/contract/thread.js'
import { asText } from '../../../core/values/json.js'
import { fileUrl } from '../attachments.js'

const YES_OR_NO = {
  type: 'object',
  properties: { approved: { type: 'boolean' }, reason: { type: 'string' } },
  required: ['approved'],
}

export const holderOf = (call: ToolPart): string => `${call.id}-call`

export function resultOf({ id, state, output = null }: ToolPart): (ToolMessage & { content: string }) | undefined {
  if (state === 'running' || state === 'waiting') return undefined
  const content = asText(state === 'done' ? output : { error: state })
  return { id: `${id}-result`, role: 'tool', toolCallId: id, content }
}

/** A file that a call made is that call's result. */
function messagesOfPart(part: MessagePart): Message[] {
  if (part.type === 'file') return []
  if (part.type === 'text') return [{ id: part.id, role: 'assistant', content: part.text }]
  const toolCalls: AssistantMessage['toolCalls'] = [
    { id: part.id, type: 'function', function: { name: part.name, arguments: JSON.stringify(part.input) } },
  ]
  const result = resultOf(part)
  return [{ id: holderOf(part), role: 'assistant', toolCalls }, ...(result === undefined ? [] : [result])]
}

export function agUiMessagesOf({ id, role, parts }: ThreadMessage): Message[] {
  if (role === 'assistant') return parts.flatMap(messagesOfPart)
  const text = parts.find((part) => part.type === 'text')?.text ?? ''
  const files = parts.flatMap((part) => (part.type === 'file' ? [part.file] : []))
  const media = files.map((file) => ({
    type: file.type.startsWith('image/') ? ('image' as const) : ('document' as const),
    source: { type: 'url' as const, value: fileUrl(file), mimeType: file.type },
    metadata: { filename: file.name },
  }))
  return [{ id, role, content: media.length === 0 ? text : [{ type: 'text', text }, ...media] }]
}

export function interruptsOf({ parts }: ThreadMessage): Interrupt[] {
  return requestsIn(parts).map(({ id: toolCallId, request: { id, asks, title, show, schema, expiresAt } }) => ({
    id,
    reason: asks === 'answer' ? 'input_required' : 'tool_call',
    message: title,
    toolCallId,
    responseSchema: asks === 'answer' ? (schema ?? undefined) : YES_OR_NO,
    expiresAt: expiresAt ?? undefined,
    metadata: show === null ? undefined : { show },
  }))
}
