import { asText, isJsonObject, type Json } from '../../core/values/json.js'
import { quoteLongNumbers } from '../../core/values/read-json.js'
import type { RawCall } from './adapter.js'
import { readJsonReply } from './repair.js'
import type { ToolNames } from './tool-names.js'

const MARKERS = /<\/?tool_call>|^\[TOOL_CALLS\]|^<\|python_tag\|>/
const CALL_FIELDS = ['name', 'arguments', 'parameters', 'type', 'id']

/** The calls in a reply that consists of nothing but calls to offered tools, written as JSON. */
export function callsWrittenIn(text: string, names: ToolNames): RawCall[] | undefined {
  const blocks = text.trim().split(MARKERS)
  const calls: RawCall[] = []
  for (const block of blocks.map((untrimmed) => untrimmed.trim()).filter(Boolean)) {
    // If a long id made the block unreadable, the call would pass for the answer.
    const read = /^[{[`]/.test(block) && /[}\]`]$/.test(block) ? readJsonReply(quoteLongNumbers(block)) : undefined
    if (!read || 'problem' in read) return undefined
    for (const value of Array.isArray(read.value) ? read.value : [read.value]) {
      const call = asCall(value, blocks.length > 1)
      if (!call || !names.resolve(call.name)) return undefined
      calls.push(call)
    }
  }
  return calls.length > 0 ? calls : undefined
}

function asCall(value: Json, isMarked: boolean): RawCall | undefined {
  const call = isJsonObject(value) && isJsonObject(value.function) ? value.function : value
  if (!isJsonObject(call) || typeof call.name !== 'string') return undefined
  if (!Object.keys(call).every((field) => CALL_FIELDS.includes(field))) return undefined
  // Without a marker, `{"name": "book"}` may well be the answer.
  const args = call.arguments ?? call.parameters ?? (isMarked ? {} : undefined)
  return args === undefined ? undefined : { name: call.name, arguments: asText(args) }
}
