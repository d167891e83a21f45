import type { LanguageModelV2StreamPart, LanguageModelV3StreamPart, SharedV3ProviderMetadata } from '@ai-sdk/provider'
import type { TokenUsage } from '../../../core/contract/model.js'
import { type Json, type JsonObject, jsonCopy } from '../../../core/values/json.js'
import type { RawCall, RawReply, ReplyReader } from '../adapter.js'
import { objectIn, parseJson, textIn } from '../loose.js'
import { merged } from '../params.js'
import { count, tokenUsage } from '../token-usage.js'
import { streamedError } from './errors.js'
import type { OutlinePart } from './outline.js'
import { roundingProblem } from './rounding.js'

export type StreamPart = LanguageModelV3StreamPart | LanguageModelV2StreamPart
type Part<Type> = Extract<StreamPart, { type: Type }>
type BlockPiece = { type: string; id: string; providerMetadata?: SharedV3ProviderMetadata }
type Block = Extract<OutlinePart, { type: 'text-gap' | 'text' | 'reasoning' }>

export class SdkReader implements ReplyReader<StreamPart> {
  private text = ''
  private finish: Part<'finish'> | undefined
  private readonly calls: RawCall[] = []
  private readonly parts: OutlinePart[] = []
  private readonly openBlocks = new Map<string, Block>()

  /** `after` is the digest of the request. */
  constructor(private readonly after: string) {}

  get hasFinished(): boolean {
    return this.finish !== undefined
  }

  get isComplete(): boolean {
    return this.hasFinished
  }

  read(part: StreamPart): string {
    switch (part.type) {
      case 'text-delta':
      case 'reasoning-delta': {
        const block = this.blockOf(part)
        if (block.type === 'text-gap') block.length += part.delta.length
        else block.text += part.delta
        const text = block.type === 'text-gap' ? part.delta : ''
        this.text += text
        return text
      }
      case 'text-start':
      case 'reasoning-start':
        // Some providers use one id for every block.
        this.openBlocks.delete(keyOf(part))
        this.blockOf(part)
        break
      case 'text-end':
      case 'reasoning-end':
        this.blockOf(part)
        break
      case 'tool-call':
        this.readCall(part)
        break
      case 'tool-result': {
        const { toolCallId, toolName, result, isError, providerMetadata: providerOptions } = part
        const output = { type: isError ? 'error-json' : 'json', value: result as Json } as const
        this.parts.push({ type: 'tool-result', toolCallId, toolName, output, providerOptions })
        break
      }
      case 'finish':
        this.finish = part
        break
      case 'error':
        throw streamedError(part.error, this.parts.length > 0)
    }
    return ''
  }

  reply(): RawReply {
    const { text, calls, parts, after, finish } = this
    const isWorthKeeping = parts.some((part) => part.providerOptions || !part.type.endsWith('-gap'))
    const finishReason = finish && reasonOf(finish)
    const { stopDetails } = objectIn(finish?.providerMetadata?.anthropic)
    return {
      text,
      reasoning: parts.flatMap((part) => (part.type === 'reasoning' && part.text ? [part.text] : [])).join('\n\n'),
      refusal: textIn(objectIn(stopDetails).explanation),
      calls,
      finishReason,
      usage: (finish && usageOf(finish)) ?? null,
      opaque: isWorthKeeping || finishReason === 'pause_turn' ? (jsonCopy({ parts, after }) as Json) : undefined,
    }
  }

  /** A signature may come with any piece of its block. */
  private blockOf(part: BlockPiece): Block {
    let block = this.openBlocks.get(keyOf(part))
    if (block === undefined) {
      block = emptyBlock(part)
      this.openBlocks.set(keyOf(part), block)
      this.parts.push(block)
    }
    if (part.providerMetadata) {
      const fields = merged(objectIn(block.providerOptions), objectIn(part.providerMetadata))
      block.providerOptions = fields as Record<string, JsonObject>
    }
    return block
  }

  private readCall(part: Part<'tool-call'>): void {
    const { toolCallId, toolName, input, providerExecuted, providerMetadata: providerOptions } = part
    if (providerExecuted) {
      const call = { toolCallId, toolName, input: parseJson(input) ?? {}, providerExecuted, providerOptions }
      this.parts.push({ type: 'tool-call', ...call })
      return
    }
    this.parts.push({ type: 'call-gap', providerOptions })
    this.calls.push({ name: toolName, arguments: input, problem: roundingProblem(input) })
  }
}

function emptyBlock({ type, providerMetadata }: BlockPiece): Block {
  if (!type.startsWith('text')) return { type: 'reasoning', text: '' }
  // A summary that Anthropic made of the conversation comes as text. It has to go back, and is no part of the answer.
  const isSummary = providerMetadata?.anthropic?.type === 'compaction'
  return isSummary ? { type: 'text', text: '' } : { type: 'text-gap', length: 0 }
}

function keyOf({ type, id }: BlockPiece): string {
  return `${type.split('-')[0]} ${id}`
}

/** The provider's own word says more, such as `pause_turn`, which the AI SDK counts as a stop. */
function reasonOf({ finishReason }: Part<'finish'>): string | undefined {
  const { unified, raw } = typeof finishReason === 'string' ? { unified: finishReason, raw: undefined } : finishReason
  if (raw === undefined) return unified === 'other' || unified === 'unknown' ? undefined : unified
  const wentWrong = unified === 'length' || unified === 'content-filter' || unified === 'error'
  return wentWrong && raw !== unified ? `${unified}: ${raw}` : raw
}

function usageOf({ usage, providerMetadata }: Part<'finish'>): TokenUsage | undefined {
  const { inputTokens: input, outputTokens: output } = usage
  if (typeof input === 'object' && typeof output === 'object') {
    const { total, noCache, cacheRead, cacheWrite } = input
    const sum = count(noCache) + count(cacheRead) + count(cacheWrite)
    return tokenUsage({ input: Math.max(count(total), sum), cacheRead, cacheWrite, output: output.total })
  }
  // Version 2 leaves it to each provider what its figures include. Those for Claude count the cache apart.
  const { cachedInputTokens: cacheRead, totalTokens } = objectIn(usage)
  const { anthropic, bedrock } = objectIn(providerMetadata)
  const cacheWrite =
    objectIn(anthropic).cacheCreationInputTokens ?? objectIn(objectIn(bedrock).usage).cacheWriteInputTokens
  const cached = anthropic || bedrock ? count(cacheRead) + count(cacheWrite) : 0
  const written = Math.max(count(output), count(totalTokens) - count(input) - cached)
  return tokenUsage({ input: count(input) + cached, cacheRead, cacheWrite, output: written })
}
