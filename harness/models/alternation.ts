import type { AssistantMessage, Message, UserMessage } from '../../core/loop/message.js'
import { opaqueFor, type Provider } from './provider.js'
import { NO_REPLY } from './stand-ins.js'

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
