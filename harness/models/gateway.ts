import type { ModelConfig } from '../../core/contract/model.js'
import { abridge } from '../../core/values/text.js'
import { ADAPTERS } from './adapters/index.js'
import { alternating } from './alternation.js'
import { withDeadlines } from './deadlines.js'
import { presentable, refusedError, withoutSecrets } from './errors.js'
import { withMediaPlaced } from './media.js'
import { normalise } from './normalise.js'
import { pairingProblem } from './pairing.js'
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
    const draft = await withDeadlines(model, signal, (watch) =>
      ADAPTERS[provider.api].ask({ ...call, ...watch, onText: (text) => show(splitter.push(text)) }),
    )
    signal.throwIfAborted()
    const reply = normalise(draft, call)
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
