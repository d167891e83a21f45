import type { Json, JsonObject } from '../values/json.js'

export type ToolCall = {
  /** Minted by Belay and unique in the transcript. A provider's id is never a key. */
  id: string
  /** The tool's real name, not its alias on the wire. */
  name: string
  /** `{}` when `problem` says that they could not be read. */
  args: JsonObject
  /** Why the call must not run, in words that the model can act on. */
  problem?: string
  /** The arguments as the model wrote them, kept when they were repaired or unreadable. */
  raw?: string
}

/** A file's reference, or as much of one as a graph gave. */
export type NamedFile = { id: string; name?: string; type?: string; size?: number }

/** An image or a PDF as a data URL. `name` is what the model is told that it is, and `tokens` is an estimate. */
export type Media = { type: 'image' | 'pdf'; name: string; url: string; pages: number; tokens: number }
/** What a message's files are sent as. Parts depend on the model, so only requests have them, and transcripts do not. */
export type Part = { type: 'text'; text: string } | Media

export function isMedia(part: Part): part is Media {
  return part.type !== 'text'
}

export type UserMessage = { role: 'user'; content: string; images?: string[]; files?: NamedFile[]; parts?: Part[] }
export type AssistantMessage = {
  role: 'assistant'
  content: string
  calls: ToolCall[]
  reasoning?: string
  /** The provider stopped in the middle of its turn, and goes on when it is sent this message back. */
  paused?: true
  /** Fields that a provider wants back unchanged. No other provider is sent them. */
  opaque?: { provider: string; data: Json }
}
export type ToolMessage = { role: 'tool'; callId: string; content: string; parts?: Part[] }
export type Message = UserMessage | AssistantMessage | ToolMessage
