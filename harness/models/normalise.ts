import type { AssistantMessage, ToolCall } from '../../core/loop/message.js'
import type { AdapterCall, RawCall, RawReply } from './adapter.js'
import { mintCallId } from './call-id.js'
import { modelError } from './errors.js'
import { decodeJsonText } from './json-text.js'
import { readArguments } from './repair.js'
import { unwrapped } from './schemas.js'
import { callsWrittenIn } from './text-calls.js'
import { ThinkSplitter } from './think-tags.js'
import type { ModelReply } from './types.js'

const ENDED = /^(stop|stop_sequence|end_turn|eos|eos_token|completed?|done)$/i
const CALLED = /^(tool[_-]calls?|function_call|tool_use)$/i
const PAUSED = /^(pause_turn|compaction)$/i
const BAD_CALL = /malformed_(function_call|tool_use)|unexpected_tool_call/i
const WINDOW_FULL = /context_window/i
const CUT_OFF = /length|max_(output_)?tokens|^(incomplete|continuation)$/i
const FILTERED = /filter|safety|refus|recitation|prohibited|blocklist|sensitive|guardrail|spii|^language$/i
const BROKEN = /error|fail|abort|cancel|timeout|insufficient|malformed|missing|too_many|^(in_progress|queued|other)$/i

type ReplyContext = Pick<AdapterCall, 'model' | 'provider' | 'names' | 'request'>

/** Turns what a provider said into a reply that the loop can rely on, or throws a ModelError. */
export function normalise(raw: RawReply, context: ReplyContext): ModelReply {
  const { model, provider, names, request } = context
  const { usage } = raw
  const reason = finishReasonOf(raw)
  const splitter = new ThinkSplitter(model.opensThinkTag ?? false)
  const content = splitter.push(raw.text) + splitter.end()
  const reasoning = (raw.reasoning + splitter.reasoning).trim()
  const message: AssistantMessage = { role: 'assistant', content, calls: [], ...(reasoning && { reasoning }) }
  if (CUT_OFF.test(reason)) return { message, finish: 'length', usage, repairs: [] }
  if (BAD_CALL.test(reason)) return { message, finish: 'bad_tool_call', problem: reason, usage, repairs: [] }

  const repairs = [ENDED, CALLED, PAUSED].some((known) => known.test(reason))
    ? []
    : [`read the finish reason "${reason}" as a normal end`]
  if (raw.opaque !== undefined) message.opaque = { provider: provider.id, data: raw.opaque }
  if (PAUSED.test(reason) && raw.calls.length === 0) {
    return { message: { ...message, paused: true }, finish: 'paused', usage, repairs }
  }
  const written = raw.calls.length === 0 ? callsWrittenIn(content, names) : undefined
  if (written) {
    if (!model.parseTextToolCalls) return { message, finish: 'text_tool_call', usage, repairs }
    message.content = ''
    repairs.push('read a tool call that was written as text')
  }
  for (const [index, rawCall] of (written ?? raw.calls).entries()) {
    const read = readCall(rawCall, mintCallId(request.callIdSeed, index), context)
    message.calls.push(read.call)
    repairs.push(...read.repairs.map((repair) => `${read.call.name}: ${repair}`))
  }
  if (message.calls.length === 0 && content === '' && CALLED.test(reason)) {
    throw modelError('bad_reply', 'The reply announced tool calls and held none.', usage)
  }
  message.content = unwrapped(message.content, request.schema)
  return { message, finish: message.calls.length > 0 ? 'tool_calls' : 'stop', usage, repairs }
}

function finishReasonOf({ finishReason: reason, refusal, usage }: RawReply): string {
  if (refusal.trim() !== '') throw modelError('content_filter', `The model refused: ${refusal}`, usage)
  if (reason === undefined) throw modelError('bad_reply', 'The reply ended without a result or finish reason.', usage)
  if (FILTERED.test(reason)) throw modelError('content_filter', `The provider withheld the reply (${reason}).`, usage)
  if (WINDOW_FULL.test(reason)) throw modelError('context_overflow', `The reply filled the window (${reason}).`, usage)
  if (BROKEN.test(reason) && !BAD_CALL.test(reason))
    throw modelError('bad_reply', `The provider broke off the reply (${reason}).`, usage)
  return reason
}

function readCall(
  rawCall: RawCall,
  id: string,
  { names, request }: ReplyContext,
): { call: ToolCall; repairs: string[] } {
  const tool = names.resolve(rawCall.name)
  const name = tool?.name ?? rawCall.name
  const repairs = tool && !tool.isExact ? [`was called as "${rawCall.name}"`] : []
  const read = rawCall.problem === undefined ? readArguments(rawCall.arguments) : { problem: rawCall.problem }
  if ('problem' in read) return { call: { id, name, args: {}, problem: read.problem, raw: rawCall.arguments }, repairs }
  const decoded = decodeJsonText(read.args, request.tools.find((offered) => offered.name === name)?.input ?? {})
  const mended = [...read.repairs, ...decoded.repairs]
  const call = { id, name, args: decoded.args, ...(mended.length > 0 && { raw: rawCall.arguments }) }
  return { call, repairs: [...repairs, ...mended] }
}
