import type { ModelConfig, TokenUsage } from '../../core/contract/model.js'
import { isMedia } from '../../core/loop/message.js'
import { vendorOf } from '../../core/models/vendor.js'
import { modelError } from './errors.js'
import type { ModelRequest } from './types.js'

/** No server has a window that a request is cut to less than this for, so a lower count says nothing. */
const LEAST_CUT = 2000

/**
 * Some local servers, such as Ollama, cut a request to their window without a word, and then answer about a part of a
 * document. That shows when they count fewer tokens than the files have words, as every word takes at least one.
 */
export function throwIfCutShort(
  model: ModelConfig,
  { messages }: Pick<ModelRequest, 'messages'>,
  usage: TokenUsage | null,
): void {
  if (usage === null || usage.inputTokens < LEAST_CUT) return
  const parts = messages.flatMap((message) => (message.role === 'assistant' ? [] : (message.parts ?? [])))
  const words = parts.reduce(
    (sum, part) => sum + (isMedia(part) ? 0 : (part.text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0)),
    0,
  )
  if (words <= usage.inputTokens || vendorOf(model) !== undefined) return
  const counts = `It read ${usage.inputTokens} tokens, and the files alone have ${words} words.`
  throw modelError(
    'context_overflow',
    `Its server cut the request short. ${counts} Give the server a larger window.`,
    usage,
  )
}
