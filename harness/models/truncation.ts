import type { ModelConfig, TokenUsage } from '../../core/contract/model.js'
import { isMedia, type Message } from '../../core/loop/message.js'
import { vendorOf } from '../../core/models/vendor.js'
import { modelError } from './errors.js'
import type { ModelRequest } from './types.js'

/** No server cuts a request to fewer tokens than this, so a lower count is no sign of a cut. */
const LEAST_CUT = 2000
/** A gateway that only estimates its usage counts this many characters as a token, however short the words are. */
const CHARACTERS_PER_ESTIMATED_TOKEN = 4

const wordsIn = (text: string): number => text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0

/** Those of the files, and of the messages since the last reply. A server may not count older ones that it cached. */
function leastWordsIn(messages: Message[]): number {
  const parts = messages.flatMap((message) => (message.role === 'assistant' ? [] : (message.parts ?? [])))
  const ofFiles = parts.reduce((sum, part) => sum + (isMedia(part) ? 0 : wordsIn(part.text)), 0)
  const newest = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
  const text = newest.map(({ content }) => content).join(' ')
  return ofFiles + Math.min(wordsIn(text), Math.floor(text.length / CHARACTERS_PER_ESTIMATED_TOKEN))
}

/**
 * Some local servers, such as Ollama, silently cut a request to their window, and then answer about a part of it. That
 * shows when they count fewer tokens than the request has words, as every word takes at least one.
 */
export function throwIfCutShort(
  model: ModelConfig,
  { messages }: Pick<ModelRequest, 'messages'>,
  usage: TokenUsage | null,
): void {
  if (usage === null || usage.inputTokens < LEAST_CUT || vendorOf(model) !== undefined) return
  const words = leastWordsIn(messages)
  if (words <= usage.inputTokens) return
  const counts = `It read ${usage.inputTokens} tokens, and was sent at least ${words} words.`
  throw modelError(
    'context_overflow',
    `Its server cut the request short. ${counts} Give the server a larger window.`,
    usage,
  )
}
