// What providers demand of the order of a conversation's messages.

import type { AssistantMessage, Message, UserMessage } from '../../core/loop/message.js'
import { opaqueFor, type Provider } from './provider.js'

/** Strict chat templates want a reply between a result and a user message, so Belay writes these stand-ins. */
export const NO_REPLY: AssistantMessage = { role: 'assistant', content: '(no reply)', calls: [] }
export const LOOKING: AssistantMessage = { role: 'assistant', content: 'I will look at the files.', calls: [] }

/** A model that has seen itself say a stand-in after each result may say it again, and that is no answer. */
export function saysNothing(reply: string): boolean {
  return ['', NO_REPLY.content, LOOKING.content].includes(reply.trim())
}

/**
 * The conversation with the user and the model in turn, since strict chat templates refuse anything else. Belay's own
 * messages (a summary, steering, a thread's next task) may follow another user message or a tool's result.
 */
export function alternating(messages: Message[], provider: Provider): Message[] {
  const turns: Message[] = []
  for (const message of messages) {
    // Half a turn means something only to the provider that paused it, and only if that may finish it.
    if (isPaused(message) && opaqueFor(provider, message) === undefined) continue
    while (message.role === 'user' && isPaused(turns.at(-1))) turns.pop()
    const last = turns.at(-1)
    if (message.role === 'user' && last?.role === 'user') {
      turns.splice(-1, 1, joined(last, message))
      continue
    }
    if (message.role === 'user' && last?.role === 'tool') turns.push(NO_REPLY)
    turns.push(message)
  }
  return turns
}

function joined(first: UserMessage, { content, parts = [] }: UserMessage): UserMessage {
  if (!first.parts?.length) return { role: 'user', content: `${first.content}\n\n${content}`, parts }
  const text = content.trim() === '' ? [] : [{ type: 'text', text: content } as const]
  return { ...first, parts: [...first.parts, ...text, ...parts] }
}

function isPaused(message: Message | undefined): message is AssistantMessage & { paused: true } {
  return message?.role === 'assistant' && message.paused === true
}

/** Why providers would refuse this history: each call needs its own id, and one result before the next message. */
export function pairingProblem(messages: Message[]): string | undefined {
  const seen = new Set<string>()
  const open = new Set<string>()
  for (const message of messages) {
    if (message.role === 'tool') {
      if (!open.delete(message.callId)) return `the result for "${message.callId}" follows no open call`
      continue
    }
    if (open.size > 0) break
    for (const { id } of message.role === 'assistant' ? message.calls : []) {
      if (id === '' || seen.has(id)) return `the call id "${id}" is blank or used twice`
      seen.add(id)
      open.add(id)
    }
  }
  const [unanswered] = open
  return unanswered === undefined ? undefined : `the call "${unanswered}" has no result`
}
