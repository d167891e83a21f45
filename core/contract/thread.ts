import { z } from 'zod'
import { FileReference } from './file.js'
import { anyJson, jsonObject, timestamp } from './values.js'

export const ChatRequest = z
  .object({
    id: z.string().describe("The approval's id."),
    asks: z.enum(['approval', 'answer']).describe('Yes or no, or a value.'),
    title: z.string(),
    show: anyJson,
    schema: jsonObject.nullable().describe('What an answer has to look like.'),
    expiresAt: timestamp.nullable(),
  })
  .meta({ id: 'ChatRequest' })
export type ChatRequest = z.infer<typeof ChatRequest>

const TextPart = z.object({ type: z.literal('text'), id: z.string(), text: z.string() })
const FilePart = z.object({ type: z.literal('file'), id: z.string(), file: FileReference })
const ToolPart = z.object({
  type: z.literal('tool'),
  id: z.string(),
  name: z.string(),
  input: anyJson,
  state: z.enum(['running', 'waiting', 'done', 'failed', 'declined']),
  output: anyJson.optional(),
  request: ChatRequest.optional().describe('Present while it waits for the caller.'),
})
export type ToolPart = z.infer<typeof ToolPart>

export const MessagePart = z.discriminatedUnion('type', [TextPart, FilePart, ToolPart]).meta({ id: 'MessagePart' })
export type MessagePart = z.infer<typeof MessagePart>

const MESSAGE_STATUSES = ['running', 'waiting', 'input_required', 'done', 'failed', 'cancelled'] as const
export type MessageStatus = (typeof MESSAGE_STATUSES)[number]

export const ThreadMessage = z
  .object({
    id: z.string(),
    runId: z.string(),
    role: z.enum(['user', 'assistant']),
    status: z.enum(MESSAGE_STATUSES).describe('`waiting` is for someone else, and `input_required` for the caller.'),
    parts: z.array(MessagePart),
    createdAt: timestamp,
  })
  .meta({ id: 'ThreadMessage' })
export type ThreadMessage = z.infer<typeof ThreadMessage>

export const Thread = z
  .object({
    id: z.string(),
    owner: z.string(),
    graph: z.string().describe('That of its latest run.'),
    title: z.string().describe('The start of its first message.'),
    runs: z.number().int(),
    createdAt: timestamp,
    updatedAt: timestamp,
  })
  .meta({ id: 'Thread' })
export type Thread = z.infer<typeof Thread>
