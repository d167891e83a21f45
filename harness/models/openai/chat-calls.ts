import { asText, isJsonObject, type JsonObject } from '../../../core/values/json.js'
import type { RawCall } from '../adapter.js'
import { objectIn, parseJson, textIn } from '../loose.js'

export type ChatCall = RawCall & {
  id: string
  index: number | undefined
  opaque: JsonObject
  wasNamedAgain?: boolean
}

/**
 * Adds a streamed fragment to the call that it belongs to. Providers omit, repeat and reuse both `index` and `id`,
 * so neither is trusted alone.
 */
export function addFragment(calls: ChatCall[], fragment: JsonObject): void {
  const part = readCall(fragment)
  const candidates = calls.filter((call) => part.index === undefined || call.index === part.index)
  const call = candidates.findLast(({ id }) => id !== '' && id === part.id) ?? candidates.at(-1)
  if (!call || opensAnother(call, part)) {
    calls.push(part)
    return
  }
  if (call.wasNamedAgain && part.arguments.trimStart().startsWith('{')) {
    calls.push({ ...part, name: call.name })
    return
  }
  // A bare name after complete arguments is an echo or a second call. Only the next fragment tells which.
  call.wasNamedAgain ||= part.name !== '' && part.arguments === '' && isComplete(call.arguments)
  call.id ||= part.id
  call.name = part.name.startsWith(call.name) ? part.name : call.name + part.name
  call.arguments = joinArguments(call.arguments, part.arguments)
  Object.assign(call.opaque, part.opaque)
}

export function readCall(entry: JsonObject): ChatCall {
  const { name, arguments: args } = isJsonObject(entry.function) ? entry.function : entry
  return {
    id: asText(entry.id ?? ''),
    index: typeof entry.index === 'number' ? entry.index : undefined,
    name: textIn(name),
    arguments: asText(args ?? ''),
    opaque: entry.extra_content ? { extra_content: objectIn(entry.extra_content) } : {},
  }
}

function opensAnother(call: ChatCall, part: ChatCall): boolean {
  if (part.name === '' || call.name === '') return false
  if (part.id !== '' && call.id !== '' && part.id !== call.id) return true
  if (!isComplete(call.arguments)) return false
  if (part.name !== call.name) return true
  // A closing fragment may repeat the whole call under the same id.
  const isEcho = part.id !== '' && part.id === call.id && part.arguments === call.arguments
  return !isEcho && part.arguments !== ''
}

function joinArguments(sofar: string, part: string): string {
  // Some servers open with a `{}` placeholder, and some close by sending all the arguments again.
  if (sofar === '{}' && part.trimStart().startsWith('{')) return part
  if (isComplete(part) && isComplete(sofar) && (part === sofar || part === '{}')) return sofar
  return sofar + part
}

function isComplete(args: string): boolean {
  return args.trimEnd().endsWith('}') && parseJson(args) !== undefined
}
