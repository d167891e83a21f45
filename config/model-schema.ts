import { z } from 'zod'
import {
  LANGUAGE_MODEL_VERSIONS,
  type LanguageModel,
  MODEL_APIS,
  type ModelApi,
  type ModelConfig,
} from '../core/contract/model.js'
import { messageOf } from '../core/errors/thrown.js'
import { isJsonObject, type JsonObject } from '../core/values/json.js'
import { count, duration, fields, httpUrl, strings, text, usd } from './fields.js'

export function modelSchema(path: z.ZodType<string>): z.ZodType<ModelConfig> {
  return fields({
    baseUrl: httpUrl.optional(),
    apiKey: z.string().optional(),
    model: text.optional(),
    api: z.enum(Object.keys(MODEL_APIS) as ModelApi[]).optional(),
    languageModel: z.unknown().optional(),
    cache: z.literal([true, false, '1h']).optional(),
    contextWindow: count.optional(),
    maxOutputTokens: count.optional(),
    accepts: z.array(z.enum(['image', 'pdf'])).optional(),
    maxImages: count.optional(),
    fallback: text.optional(),
    retryFor: duration.optional(),
    price: fields({ input: usd, cachedInput: usd.optional(), cacheWrite: usd.optional(), output: usd }).optional(),
    concurrency: count.optional(),
    requestsPerMinute: count.optional(),
    tokensPerMinute: count.optional(),
    timeout: duration.optional(),
    idleTimeout: duration.optional(),
    params: z.record(z.string(), z.json()).optional(),
    headers: strings.optional(),
    structuredOutput: z.enum(['json_schema', 'json_object', 'prompt']).optional(),
    opensThinkTag: z.boolean().optional(),
    parseTextToolCalls: z.boolean().optional(),
    recording: fields({ file: path, mode: z.enum(['record', 'replay']) }).optional(),
    redactPersonalData: z.boolean().optional(),
  } satisfies Record<keyof ModelConfig, z.ZodType>).transform(({ languageModel: given, model, ...rest }, context) => {
    const refuse = (field: string, message: string): never => {
      context.addIssue({ code: 'custom', path: [field], message })
      return z.NEVER
    }
    // Belay places Claude's cache markers and prices their writes, so it has to know how long they last.
    const hasMarkers = rest.api === 'anthropic' || given !== undefined
    if (rest.cache === '1h' && !hasMarkers)
      return refuse('cache', "can be '1h' only with api 'anthropic' or a languageModel")
    if (hasMarkers && setsCacheControl(rest.params))
      return refuse(
        'params',
        "cannot set cache control, which Belay does itself: for the one-hour cache, set cache: '1h'",
      )
    if (given === undefined) return model === undefined ? refuse('model', 'is required') : { ...rest, model }
    const clash = (['api', 'baseUrl', 'apiKey'] as const).find((field) => rest[field] !== undefined)
    if (clash) return refuse(clash, 'does not go with languageModel: give it to the provider that makes the model')
    try {
      const languageModel = languageModelOf(given, model)
      return { ...rest, languageModel, model: model ?? languageModel.modelId }
    } catch (error) {
      return refuse('languageModel', messageOf(error))
    }
  })
}

function setsCacheControl({ cache_control, providerOptions }: JsonObject = {}): boolean {
  const options = isJsonObject(providerOptions) ? Object.values(providerOptions) : []
  return Boolean(cache_control) || options.some((fields) => isJsonObject(fields) && fields.cacheControl)
}

/** Takes a model such as `bedrock('…')`, or the provider `bedrock` itself with the name of one. */
function languageModelOf(given: unknown, name: string | undefined): LanguageModel {
  const provider = Object(given)
  const isProvider = typeof provider.languageModel === 'function'
  if (isProvider && name === undefined) throw new Error('is a provider, so `model` has to name one of its models')
  const model = isProvider ? provider.languageModel(name) : provider
  if (typeof model.doStream !== 'function' || typeof model.provider !== 'string' || typeof model.modelId !== 'string') {
    throw new Error("must be a language model from an AI SDK provider package, such as bedrock('…')")
  }
  if (!LANGUAGE_MODEL_VERSIONS.includes(model.specificationVersion)) {
    throw new Error(
      `follows the AI SDK's specification ${model.specificationVersion}, and Belay speaks ` +
        `${LANGUAGE_MODEL_VERSIONS.join(', ')}: install another major version of its package`,
    )
  }
  return model
}
