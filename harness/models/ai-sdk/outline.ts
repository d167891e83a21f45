// What is kept of a reply so that it can be sent back as it came: its parts in order, with their signatures.
// Text and tool calls are only gaps, filled from the message, so that redaction and edits apply to them.

import type { LanguageModelV3Message, SharedV3ProviderOptions } from '@ai-sdk/provider'
import type { AssistantMessage } from '../../../core/loop/message.js'
import type { ToolNames } from '../tool-names.js'

type ReplyPart = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'][number]
type Signed = { providerOptions?: SharedV3ProviderOptions }
export type OutlinePart =
  | ({ type: 'text-gap'; length: number } & Signed)
  | ({ type: 'call-gap' } & Signed)
  | Extract<ReplyPart, { type: 'text' | 'reasoning' | 'tool-call' | 'tool-result' }>

/** `after` is a digest of everything that the model had been sent when it gave the reply. */
export type Outline = { parts: OutlinePart[]; after: string }

export function partsOf(message: AssistantMessage, outline: OutlinePart[], names: ToolNames): ReplyPart[] {
  const calls = message.calls.map(
    ({ id, name, args }): ReplyPart => ({
      type: 'tool-call',
      toolCallId: id,
      toolName: names.onWire(name),
      input: args,
    }),
  )
  const gaps = withRoomForText(outline, message.content)
  let written = 0
  const parts = gaps.flatMap((part): ReplyPart[] => {
    const { providerOptions } = part
    if (part.type === 'call-gap') return calls.splice(0, 1).map((call) => ({ ...call, providerOptions }))
    if (part.type !== 'text-gap') return [part]
    const text = message.content.slice(written, written + part.length)
    written += part.length
    // Providers refuse a part that is only white space.
    return text.trim() === '' ? [] : [{ type: 'text', text, providerOptions }]
  })
  return [...parts, ...calls]
}

/** Text that has changed since cannot be shared out among its gaps, so all of it goes in the first. */
function withRoomForText(outline: OutlinePart[], { length }: string): OutlinePart[] {
  const gaps = outline.filter((part) => part.type === 'text-gap')
  if (gaps.reduce((sum, gap) => sum + gap.length, 0) === length) return outline
  if (gaps.length > 0) {
    return outline.flatMap((part) => (part.type !== 'text-gap' ? part : part === gaps[0] ? { ...part, length } : []))
  }
  const firstCall = outline.findIndex((part) => part.type === 'call-gap')
  return outline.toSpliced(firstCall < 0 ? outline.length : firstCall, 0, { type: 'text-gap', length })
}
