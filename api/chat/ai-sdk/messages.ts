// Messages as the AI SDK has them.

import type { DynamicToolUIPart, UIMessage } from 'ai'
import type { MessagePart, ThreadMessage, ToolPart } from '../../../core/contract/thread.js'
import { fileUrl } from '../attachments.js'

const CALL_FAILED = 'This could not be done.'

/** A question is a call that the client gives the output of. All others run in Belay. */
export function toolPartOf({ id, name, input, state, output = null, request }: ToolPart): DynamicToolUIPart {
  const call = {
    type: 'dynamic-tool',
    toolCallId: id,
    toolName: name,
    input,
    providerExecuted: request?.asks !== 'answer',
    ...(request && { title: request.title, toolMetadata: { request } }),
  } as const
  if (state === 'done') return { ...call, state: 'output-available', output }
  if (state === 'failed') return { ...call, state: 'output-error', errorText: CALL_FAILED }
  if (state === 'declined') return { ...call, state: 'output-denied', approval: { id, approved: false } }
  if (request?.asks === 'approval') return { ...call, state: 'approval-requested', approval: { id: request.id } }
  return { ...call, state: 'input-available' }
}

function partsOf(part: MessagePart, role: ThreadMessage['role']): UIMessage['parts'] {
  if (part.type === 'tool') return [toolPartOf(part)]
  if (part.type === 'file')
    return [{ type: 'file', url: fileUrl(part.file), mediaType: part.file.type, filename: part.file.name }]
  const text = { type: 'text', text: part.text, state: 'done' } as const
  return role === 'user' ? [text] : [{ type: 'step-start' }, text]
}

export function uiMessageOf({ id, role, status, parts }: ThreadMessage): UIMessage {
  return { id, role, metadata: { status }, parts: parts.flatMap((part) => partsOf(part, role)) }
}
