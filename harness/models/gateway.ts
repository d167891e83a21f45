import type { ModelConfig } from '../../core/contract/model.js'
import { DURATION_HINT, LONGEST_TIMER_MS, parseDuration } from '../../core/values/duration.js'
import { abridge } from '../../core/values/text.js'
import type { AdapterCall } from './adapter.js'
import { ADAPTERS } from './adapters/index.js'
import { alternating, pairingProblem } from './conversation.js'
import { modelError, presentable, refusedError, withoutSecrets } from './errors.js'
import { withMediaPlaced } from './media.js'
import { normalise } from './normalise.js'
import { tuningOf } from './params.js'
import { providerOf } from './provider.js'
import { record, replay } from './recording.js'
import { ThinkSplitter } from './think-tags.js'
import { withFittingToolChoice } from './tool-choice.js'
import { ToolNames } from './tool-names.js'
import { type CallOptions, ModelError, type ModelReply, type ModelRequest } from './types.js'

/**
 * Asks a model once. Retries, fallbacks, budgets and rate limits are the caller's.
 * Throws a ModelError, or the signal's reason once it has aborted.
 */
export async function complete(model: ModelConfig, request: ModelRequest, options: CallOptions): Promise<ModelReply> {
  try {
    options.signal.throwIfAborted()
    const problem = pairingProblem(request.messages)
    if (problem) throw refusedError('bad_request', `The conversation cannot be sent: ${problem}.`)
    const { recording } = model
    if (!recording) return await ask(model, request, options)
    if (recording.mode === 'record') {
      return await record(recording.file, model, request, () => ask(model, request, options))
    }
    const reply = await replay(recording.file, model, request)
    if (reply.message.content !== '') options.onText?.(reply.message.content)
    return reply
  } catch (error) {
    options.signal.throwIfAborted()
    throw error instanceof ModelError ? presentable(error, model) : error
  }
}

async function ask(model: ModelConfig, given: ModelRequest, options: CallOptions): Promise<ModelReply> {
  const { signal, onText, dispatcher } = options
  const provider = providerOf(model)
  const request = { ...given, messages: alternating(withMediaPlaced(given.messages, model), provider) }
  const tuned = { model, provider, request, dispatcher, names: new ToolNames(request), ...tuningOf(model, request) }
  const onSend = (body: string): void => options.onRequest?.({ api: provider.api, body })
  const call = { ...tuned, params: withFittingToolChoice(tuned), onSend }
  const splitter = new ThinkSplitter(model.opensThinkTag ?? false)
  const show = (text: string): void => {
    if (text !== '') onText?.(text)
  }
  try {
    const raw = await withDeadlines(model, signal, (watch) =>
      ADAPTERS[provider.api].ask({ ...call, ...watch, onText: (text) => show(splitter.push(text)) }),
    )
    signal.throwIfAborted()
    const reply = normalise(raw, call)
    show(splitter.end())
    return reply
  } catch (error) {
    if (!(error instanceof ModelError) || error.details.badToolCall === undefined) throw error
    return {
      message: { role: 'assistant', content: '', calls: [] },
      finish: 'bad_tool_call',
      problem: abridge(withoutSecrets(error.details.badToolCall, model), 1000),
      usage: error.details.usage,
      repairs: [],
    }
  }
}

/** Runs `work` with a signal that aborts once the model's `timeout` or `idleTimeout` has passed. */
async function withDeadlines<Result>(
  { timeout = '30m', idleTimeout = '5m' }: ModelConfig,
  callerSignal: AbortSignal,
  work: (watch: Pick<AdapterCall, 'signal' | 'onData'>) => Promise<Result>,
): Promise<Result> {
  const [totalMs, idleMs] = [lengthOf('timeout', timeout), lengthOf('idleTimeout', idleTimeout)]
  const controller = new AbortController()
  const stallAfter = (ms: number, message: string) =>
    setTimeout(() => controller.abort(modelError('stalled', message)), ms)
  const totalTimer = stallAfter(totalMs, `The reply was not complete after ${timeout} (timeout).`)
  const idleTimer = stallAfter(idleMs, `The server sent nothing for ${idleTimeout} (idleTimeout).`)
  const onAbort = () => controller.abort(callerSignal.reason)
  callerSignal.addEventListener('abort', onAbort)
  try {
    callerSignal.throwIfAborted()
    return await work({ signal: controller.signal, onData: () => idleTimer.refresh() })
  } finally {
    clearTimeout(totalTimer)
    clearTimeout(idleTimer)
    callerSignal.removeEventListener('abort', onAbort)
    // A reply that ended in an error may still be streaming, and be charged for.
    controller.abort()
  }
}

function lengthOf(field: string, text: string): number {
  const ms = parseDuration(text)
  if (ms === undefined) throw refusedError('bad_request', `${field} is not a duration: ${DURATION_HINT}.`)
  return Math.min(ms, LONGEST_TIMER_MS)
}
