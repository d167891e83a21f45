// Reads a message as any of the APIs spells it. Nothing depends on this but how it is shown: the body is the record.

import type { SentFile, SentMessage, ShownCall } from '../contract/model-call.js'
import { asText, isJsonObject, type Json, type JsonObject } from '../values/json.js'
import { fileMark } from './parts.js'

const CALLS = ['function_call', 'tool_use', 'tool-call']
const RESULTS = ['function_call_output', 'tool_result', 'tool-result']
const THOUGHTS = ['reasoning', 'thinking', 'redacted_thinking']

export const objectIn = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {})
const stringIn = (value: Json | undefined): string | undefined => (typeof value === 'string' ? value : undefined)
const isOfType = (block: JsonObject, types: string[]): boolean => types.includes(String(block.type))

/** Text alone stands for one block of text. */
export function blocksIn(content: Json | undefined): JsonObject[] {
  return [content ?? []].flat().map((block) => (isJsonObject(block) ? block : { text: asText(block) }))
}

function callIn(block: JsonObject): ShownCall[] {
  const call = block.function ?? block.functionCall ?? (isOfType(block, CALLS) ? block : undefined)
  if (!isJsonObject(call)) return []
  const id = stringIn(call.call_id ?? call.toolCallId ?? call.id ?? block.id) ?? null
  const args = typeof call.arguments === 'string' ? JSON.parse(call.arguments) : (call.input ?? call.args ?? {})
  return [{ id, name: String(call.name ?? call.toolName), args }]
}

const isThought = (block: JsonObject): boolean => isOfType(block, THOUGHTS) || block.thought === true
const isResult = (block: JsonObject): boolean => isOfType(block, RESULTS) || 'functionResponse' in block

function filesOf(blocks: JsonObject[], files: SentFile[]): SentFile[] {
  const text = files.length === 0 ? '' : JSON.stringify(blocks)
  return files.filter((file) => text.includes(fileMark(file)))
}

/** A block of a kind that is not known here is at least named. */
function textOf(blocks: JsonObject[], files: SentFile[]): string {
  const texts = blocks.flatMap((block) => {
    if (typeof block.text === 'string') return block.text
    return filesOf([block], files).length > 0 ? [] : `[${block.type ?? Object.keys(block)[0]}]`
  })
  return texts.filter(Boolean).join('\n')
}

function withFiles(message: SentMessage, files: SentFile[]): SentMessage {
  return files.length === 0 ? message : { ...message, files }
}

function resultIn(block: JsonObject, files: SentFile[]): SentMessage {
  const result = objectIn(block.functionResponse ?? block)
  const content = objectIn(result.response).content ?? objectIn(result.output).value ?? result.output ?? result.content
  const callId = stringIn(result.tool_call_id ?? result.call_id ?? result.tool_use_id ?? result.toolCallId ?? result.id)
  const tool = stringIn(result.toolName ?? result.name)
  return withFiles({ role: 'tool', text: textOf(blocksIn(content), files), callId, tool }, filesOf([block], files))
}

/** One of an API's messages may hold several results, and then what the user said. `files` are those that it holds. */
export function readMessage(message: JsonObject, files: SentFile[]): SentMessage[] {
  if ('tool_call_id' in message) return [resultIn(message, files)]
  // The Responses API has calls, results and reasoning as items of their own, without a role.
  const blocks = 'role' in message ? blocksIn(message.content ?? message.parts) : [message]
  const results = blocks.filter(isResult).map((block) => resultIn(block, files))
  const rest = [...blocks.filter((block) => !isResult(block)), ...blocksIn(message.tool_calls)]
  if (rest.length === 0 && results.length > 0) return results

  const calls = rest.flatMap(callIn)
  const said = rest.filter((block) => !isThought(block) && callIn(block).length === 0)
  const thoughts = rest.filter(isThought).flatMap((block) => blocksIn(block.thinking ?? block.text ?? block.summary))
  const reasoning = stringIn(message.reasoning_content ?? message.reasoning) || textOf(thoughts, [])
  const own: SentMessage = {
    role: message.role === 'user' ? 'user' : 'assistant',
    text: textOf(said, files),
    ...(reasoning && { reasoning }),
    ...(calls.length > 0 && { calls }),
  }
  return [...results, withFiles(own, filesOf(said, files))]
}

function joined(first: SentMessage, second: SentMessage): SentMessage {
  const reasoning = [first.reasoning, second.reasoning].filter(Boolean).join('\n')
  const calls = [...(first.calls ?? []), ...(second.calls ?? [])]
  const text = [first.text, second.text].filter(Boolean).join('\n')
  return { role: 'assistant', text, ...(reasoning && { reasoning }), ...(calls.length > 0 && { calls }) }
}

/** Makes one message of each reply, and gives each result the name of its tool. */
export function asConversation(messages: SentMessage[]): SentMessage[] {
  const conversation: SentMessage[] = []
  const tools = new Map<string | null | undefined, string>()
  for (const message of messages) {
    for (const { id, name } of message.calls ?? []) tools.set(id, name)
    const last = conversation.at(-1)
    if (message.role === 'assistant' && last?.role === 'assistant') conversation.splice(-1, 1, joined(last, message))
    else if (message.role === 'tool' && message.tool === undefined)
      conversation.push({ ...message, tool: tools.get(message.callId) })
    else conversation.push(message)
  }
  return conversation
}
