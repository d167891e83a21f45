import { isMedia, type Message, type Part } from '../../core/loop/message.js'
import type { ModelRequest } from '../models/types.js'
import { COSTLIEST_HANDLE, withoutHandles } from './handles.js'

export type Prompt = Pick<ModelRequest, 'instructions' | 'messages' | 'tools' | 'schema'>

/** The least that an image, or a page of a PDF, counts as. */
export const IMAGE_TOKENS = 2000
/** What chat templates and the gateway put around each part. */
const FRAMING = { request: 8, message: 8, part: 4, media: 48, call: 24, tool: 16, toolList: 100, schema: 32 }
const VOWELS = new Set(Array.from('aeiouy', (vowel) => vowel.charCodeAt(0)))
const SPACE = 0x20

/** Errs on the high side, without knowing the model's tokenizer. */
export function estimateTokens({ instructions = '', messages, tools, schema }: Prompt): number {
  let tokens = FRAMING.request + textTokens(instructions)
  if (schema) tokens += FRAMING.schema + textTokens(JSON.stringify(schema))
  if (tools.length > 0) tokens += FRAMING.toolList
  for (const tool of tools) tokens += FRAMING.tool + textTokens(JSON.stringify(tool))
  for (const message of messages) tokens += messageTokens(message)
  return tokens
}

export function messageTokens(message: Message): number {
  let tokens = FRAMING.message + count(message.content)
  if (message.role === 'user') tokens += IMAGE_TOKENS * (message.images?.length ?? 0)
  if (message.role !== 'assistant') return (message.parts ?? []).reduce((sum, part) => sum + partTokens(part), tokens)
  for (const { name, args } of message.calls) tokens += FRAMING.call + count(name + JSON.stringify(args))
  if (message.opaque) {
    // Opaque fields are mostly reasoning, either encrypted (which makes it several times longer) or as it was written.
    const encrypted = Math.ceil(JSON.stringify(message.opaque.data).length / 4)
    tokens += Math.max(encrypted, textTokens(message.reasoning ?? ''))
  }
  return tokens
}

export function partTokens(part: Part): number {
  // An image's name may stand both in its result and in the message that brings it.
  return isMedia(part) ? FRAMING.media + 2 * count(part.name) + part.tokens : FRAMING.part + count(part.text)
}

function count(text: string): number {
  return textTokens(withoutHandles(text, COSTLIEST_HANDLE))
}

export function textTokens(text: string): number {
  return Math.ceil(measure(text, Infinity).tokens)
}

/** How many UTF-16 units at the start of `text` come to no more than `tokens`. */
export function lengthWithin(text: string, tokens: number): number {
  return measure(text, tokens).length
}

/**
 * Tokenizers make one token of a common word, but nearly one of each character in numbers, punctuation and random
 * strings. So a letter is cheap only while it continues something that looks like a word.
 */
function measure(text: string, limit: number): { tokens: number; length: number } {
  let tokens = 0
  let wordLength = 0
  let consonants = 0
  let previous = 0
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code >= 0x61 && code <= 0x7a) {
      consonants = VOWELS.has(code) ? 0 : consonants + 1
      if (wordLength === 0) tokens += 1
      else tokens += consonants > 2 || wordLength > 10 ? 0.7 : wordLength > 3 ? 0.35 : 0.1
      wordLength++
    } else {
      const isCapital = code >= 0x41 && code <= 0x5a
      wordLength = isCapital ? 1 : 0
      consonants = isCapital ? 1 : 0
      tokens += code === SPACE ? spaceTokens(previous, text.charCodeAt(at + 1)) : symbolTokens(code, previous)
    }
    if (tokens > limit) return { tokens, length: at }
    previous = code
  }
  return { tokens, length: text.length }
}

/** A space joins the word after it, but not a number. */
function spaceTokens(previous: number, next: number): number {
  if (next >= 0x30 && next <= 0x39) return 1
  return previous === SPACE ? 0.25 : next === SPACE ? 1 : 0
}

function symbolTokens(code: number, previous: number): number {
  if (code >= 0x800) return 2
  const interruptsWord = previous >= 0x61 && previous <= 0x7a && /[A-Z0-9]/.test(String.fromCharCode(code))
  return interruptsWord ? 1.6 : 1
}
