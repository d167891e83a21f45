// A stored body, in one form for all providers.

import type { SentMessage, SentRequest, SentTool } from '../contract/model-call.js'
import type { Json, JsonObject } from '../values/json.js'
import { fileMark, filesIn, type Part, type StoredBody, textOfPart } from './parts.js'
import { asConversation, blocksIn, objectIn, readMessage } from './read-messages.js'

export type Reading = Omit<SentRequest, 'body'>

const INSTRUCTIONS = ['instructions', 'system', 'systemInstruction']

const parse = (part: Part): Json => JSON.parse(textOfPart(part, fileMark))

/** Each request repeats the messages of the one before, so each part is read once. */
const readings = new WeakMap<Part, SentMessage[]>()

function messagesIn(part: Part): SentMessage[] {
  const files = [...new Map(filesIn(part).map((file) => [file.id, file])).values()]
  const messages = readings.get(part) ?? readMessage(objectIn(parse(part)), files)
  readings.set(part, messages)
  return messages
}

function textsIn(value: Json | undefined): Json[] {
  return blocksIn(value).flatMap((block) => block.text ?? textsIn(block.content ?? block.parts))
}

function toolsIn(entry: JsonObject): SentTool[] {
  return blocksIn(entry.functionDeclarations ?? entry.function ?? entry).map((tool) => ({
    // A tool that the provider runs itself may have only a type.
    name: String(tool.name ?? tool.type ?? Object.keys(tool)[0]),
    description: String(tool.description ?? ''),
    input: tool.parameters ?? tool.input_schema ?? tool.parametersJsonSchema ?? tool.inputSchema ?? null,
  }))
}

export function readRequest({ fields, conversation, messages }: StoredBody): Reading {
  const values = fields.map(([name, part]) => [name, parse(part)] as const)
  const instructing = [...INSTRUCTIONS, conversation]
  const instructions = values.flatMap(([name, value]) => (instructing.includes(name) ? textsIn(value) : []))
  const stored = messages.filter((part) => part !== undefined)
  return {
    instructions: instructions.length === 0 ? null : instructions.join('\n'),
    tools: blocksIn(values.find(([name]) => name === 'tools')?.[1]).flatMap(toolsIn),
    messages: asConversation(stored.flatMap(messagesIn)),
    settings: Object.fromEntries(values.filter(([name]) => name !== 'tools' && !instructing.includes(name))),
    missing: messages.length - stored.length,
  }
}
