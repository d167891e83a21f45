import type { LanguageModelV3CallOptions } from '@ai-sdk/provider'
import type { JsonObject } from '../../../core/values/json.js'
import type { Adapter, AdapterCall } from '../adapter.js'
import { hasThinkingBudget, thinkingOptions } from '../ai-sdk/claude-thinking.js'
import { streamReply } from '../ai-sdk/exchange.js'
import { type SdkRequest, sdkRequest } from '../ai-sdk/request.js'
import { SdkRounding } from '../ai-sdk/rounding.js'
import { refusedError } from '../errors.js'
import { objectIn } from '../loose.js'
import { without } from '../params.js'

const CALL_SETTINGS = `temperature topP topK presencePenalty frequencyPenalty stopSequences seed reasoning toolChoice
  providerOptions`.split(/\s+/)

/** Any model object of the AI SDK. It makes the connection itself, with its own address and credentials. */
export const languageModel: Adapter = {
  async ask(call) {
    const { languageModel: model, headers } = call.model
    if (!model) throw refusedError('bad_request', 'It has no languageModel.')
    // Beside a thinking budget, the packages have no way to tell Claude to pass over displaced thinking.
    const request = sdkRequest(call, hasThinkingBudget(call.model, call.params) ? 'drop' : 'keep')
    const settings = settingsOf(call, request) as Partial<LanguageModelV3CallOptions>
    call.onSend(JSON.stringify({ ...request.options, ...settings }))
    const rounding = new SdkRounding()
    const raw = await streamReply(model, request, { ...settings, headers }, call, (chunk) => rounding.feed(chunk))
    return { ...raw, calls: raw.calls.map((rawCall) => rounding.checked(rawCall)) }
  },
}

function settingsOf({ params, outputCap }: AdapterCall, request: SdkRequest): JsonObject {
  const [unknown] = Object.keys(without(params, CALL_SETTINGS))
  if (unknown !== undefined) {
    const remedy = `Use ${CALL_SETTINGS.join(', ')}; a provider's own fields go in providerOptions.`
    throw refusedError('bad_request', `"${unknown}" in params is not one of the AI SDK's settings. ${remedy}`)
  }
  const given = Object.fromEntries(Object.entries(params).filter(([, value]) => value !== null))
  const settings = request.options.tools ? given : without(given, ['toolChoice'])
  const { providerOptions, budget } = thinkingOptions(
    objectIn(settings.providerOptions),
    outputCap ?? Infinity,
    request,
  )
  return {
    ...settings,
    providerOptions,
    // Providers for Claude add a thinking budget to the output cap.
    ...(outputCap !== undefined && { maxOutputTokens: outputCap - budget }),
  }
}
