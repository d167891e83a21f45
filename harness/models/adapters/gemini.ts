import type { ModelConfig } from '../../../core/contract/model.js'
import type { JsonObject } from '../../../core/values/json.js'
import type { Adapter, AdapterCall } from '../adapter.js'
import { fetchFor, streamReply } from '../ai-sdk/exchange.js'
import { sdkRequest } from '../ai-sdk/request.js'
import { GeminiRounding } from '../ai-sdk/rounding.js'
import { type Endpoint, endpointOf } from '../http.js'
import { objectIn, objectsIn } from '../loose.js'
import { merged, without, withParams } from '../params.js'
import { portableSchema } from '../portable-schema.js'
import { outputFormat } from '../schemas.js'

/** Every other param is a field of `generationConfig`, as in Google's own clients. */
const REQUEST_FIELDS = ['safetySettings', 'toolConfig', 'tools', 'cachedContent', 'labels', 'serviceTier']

/** Google's Gemini API. The AI SDK's provider writes the conversation and reads the stream. */
export const gemini: Adapter = {
  async ask(call) {
    const { createGoogleGenerativeAI } = await import('@ai-sdk/google')
    const endpoint = geminiEndpoint(call.model)
    const rounding = new GeminiRounding()
    const fetch = fetchFor(
      call,
      (written) => ({ body: finalBody(written, call), endpoint }),
      (bytes) => rounding.feed(bytes),
    )
    const model = createGoogleGenerativeAI({ baseURL: endpoint.base, apiKey: 'not sent', fetch })(call.model.model)
    // The provider would turn schemas into OpenAPI's, which loses limits and fails on some. Gemini takes them as they are.
    const raw = await streamReply(model, sdkRequest(call), { tools: undefined, responseFormat: undefined }, call)
    return { ...raw, calls: raw.calls.map((rawCall) => rounding.checked(rawCall)) }
  },
  listing: (model) => ({ endpoint: geminiEndpoint(model), path: '/models?pageSize=1000' }),
}

function geminiEndpoint(model: ModelConfig): Endpoint {
  return endpointOf(model, {
    path: (given) => (/\/v\d\w*(\/|$)/.test(given) ? given : `${given}/v1beta`),
    keyHeaders: (key) => ({ 'x-goog-api-key': key }),
  })
}

function finalBody(written: JsonObject, call: AdapterCall): JsonObject {
  const { model, provider, request, names, params, outputCap } = call
  const format = outputFormat(model, provider, request)
  const settings = merged(objectIn(params.generationConfig), without(params, [...REQUEST_FIELDS, 'generationConfig']))
  const generationConfig = withParams({}, settings, {
    ...(outputCap !== undefined && { maxOutputTokens: outputCap }),
    ...(format && { responseMimeType: 'application/json' }),
    ...(format?.type === 'json_schema' && { responseJsonSchema: format.schema }),
  })
  const functionDeclarations = request.tools.map(({ name, description, input }) => ({
    name: names.onWire(name),
    description,
    parametersJsonSchema: portableSchema(input),
  }))
  const tools = [...(functionDeclarations.length > 0 ? [{ functionDeclarations }] : []), ...objectsIn(params.tools)]
  const fields = Object.entries(params).filter(([name]) => REQUEST_FIELDS.includes(name))
  return withParams({}, Object.fromEntries(fields), {
    ...written,
    generationConfig,
    ...(tools.length > 0 && { tools }),
  })
}
