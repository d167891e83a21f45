import { z } from 'zod'
import { FileReference } from './file.js'
import { anyJson, jsonObject, pageOf, timestamp } from './values.js'

export const MODEL_CALL_PURPOSES = ['turn', 'compaction', 'reflection', 'judge', 'opinion'] as const
export type ModelCallPurpose = (typeof MODEL_CALL_PURPOSES)[number]

const SentFile = FileReference.extend({
  pictureOf: z.string().optional().describe('For a picture that Belay made of a file: the run that stores it.'),
})
export type SentFile = z.infer<typeof SentFile>

const ShownCall = z.object({ id: z.string().nullable(), name: z.string(), args: anyJson })
export type ShownCall = z.infer<typeof ShownCall>

export const SentMessage = z
  .object({
    role: z.enum(['user', 'assistant', 'tool']),
    text: z.string(),
    reasoning: z.string().optional(),
    calls: z.array(ShownCall).optional(),
    callId: z.string().optional().describe('For a result: the call that it answers.'),
    tool: z.string().optional().describe("For a result: that call's tool."),
    files: z.array(SentFile).optional(),
  })
  .meta({ id: 'SentMessage' })
export type SentMessage = z.infer<typeof SentMessage>

const SentTool = z.object({ name: z.string(), description: z.string(), input: anyJson })
export type SentTool = z.infer<typeof SentTool>

export const SentRequest = z
  .object({
    instructions: z.string().nullable(),
    tools: z.array(SentTool),
    messages: z.array(SentMessage),
    settings: jsonObject.describe("The body's other fields."),
    body: jsonObject.describe("In the provider's own form, with `<file:ID>` in place of a file's base64."),
    missing: z.number().int().describe('How many messages are left out, as they were deleted with an earlier run.'),
  })
  .meta({ id: 'SentRequest' })
export type SentRequest = z.infer<typeof SentRequest>

export const RequestChanges = z
  .object({
    since: z
      .object({ runId: z.string(), id: z.string(), model: z.string() })
      .nullable()
      .describe("The node's last call with this purpose, here or earlier in the thread. Without one, all is new."),
    kept: z.number().int().describe('How many messages are the same.'),
    added: z.array(SentMessage).describe('The messages that follow those.'),
    rewritten: z.array(SentMessage).describe('Earlier messages that read differently now.'),
    removed: z.number().int().describe('How many messages are gone, or no longer read as they did.'),
    summarised: z.boolean().describe('A new summary stands for older messages.'),
    edited: z
      .array(z.object({ callId: z.string(), tool: z.string() }))
      .describe('The calls whose arguments a person changed.'),
    failed: z.array(z.string()).describe('The ids of the calls whose new result is an error.'),
    droppedFiles: z.array(SentFile),
    instructions: z.string().nullable().optional().describe('Present if they differ.'),
    tools: z.object({ added: z.array(z.string()), removed: z.array(z.string()), changed: z.array(z.string()) }),
    settings: z.array(z.string()).describe('The names of those that differ.'),
  })
  .meta({ id: 'RequestChanges' })
export type RequestChanges = z.infer<typeof RequestChanges>

const ShownReply = z.object({ text: z.string(), reasoning: z.string().optional(), calls: z.array(ShownCall) })
export type ShownReply = z.infer<typeof ShownReply>

export const ModelCall = z
  .object({
    id: z.string().describe('The `step` and `attempt` of its event, with a dot between.'),
    node: z.string(),
    purpose: z.enum(MODEL_CALL_PURPOSES).nullable(),
    model: z.string().describe('Its name in the config.'),
    attempt: z.number().int(),
    at: timestamp,
    status: z.enum(['running', 'answered', 'failed', 'lost']).describe('`lost` if its worker died before it ended.'),
    source: z
      .enum(['wire', 'languageModel', 'recording', 'unsent', 'earlier_release'])
      .nullable()
      .describe('What there is of the request. Null unless the call has ended.'),
    api: z.string().nullable(),
    providerModel: z.string().nullable().describe("The provider's name for the model."),
    bytes: z.number().int().nullable().describe('The size of the body.'),
    durationMs: z.number().nullable(),
    inputTokens: z.number().int().nullable(),
    outputTokens: z.number().int().nullable(),
    costUsd: z.number().nullable(),
    finish: z.string().nullable(),
    error: z.string().nullable(),
    reply: ShownReply.nullable().describe('Before placeholders were put back.'),
    changes: RequestChanges.nullable().describe('Without a request, it holds what the transcript has.'),
  })
  .meta({ id: 'ModelCall' })
export type ModelCall = z.infer<typeof ModelCall>

export const ModelCallDetail = ModelCall.extend({ request: SentRequest.nullable() }).meta({ id: 'ModelCallDetail' })
export type ModelCallDetail = z.infer<typeof ModelCallDetail>

export const ModelCallPage = pageOf(ModelCall).extend({
  keptFrom: z
    .string()
    .nullable()
    .describe('The run that this one was forked from, if the node, or without `node` any, kept its result from there.'),
})
export type ModelCallPage = z.infer<typeof ModelCallPage>
