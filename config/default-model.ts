import { MODEL_APIS, type ModelConfig } from '../core/contract/model.js'
import { SetupError } from './error.js'
import { NATIVE_APIS, type NativeApi, readHttpUrl, type Settings } from './settings.js'

/** What each vendor's models are called. It decides when the environment holds the keys of several. */
const MODEL_NAMES: Partial<Record<NativeApi, RegExp>> = { anthropic: /^claude/, gemini: /^(models\/)?gem(ini|ma)/ }

/** The model that the environment describes, if it describes one. */
export function modelFromEnvironment(settings: Settings['model']): ModelConfig | undefined {
  const { apiKey, baseUrl, name } = settings
  const server = [apiKey && 'OPENAI_API_KEY', baseUrl && 'OPENAI_BASE_URL'].filter(Boolean).join(' and ')
  if (!name) {
    // Anthropic's and Google's keys are often exported for other programs, so alone they mean nothing.
    if (!server) return undefined
    throw new SetupError(
      `Found ${server}, but not BELAY_MODEL. Set BELAY_MODEL to the name of the model to use, ` +
        `or set models.default in the config file, or unset ${server}.`,
    )
  }
  const offered = NATIVE_APIS.filter((api) => settings[api]?.apiKey)
  const named = offered.find((api) => MODEL_NAMES[api]?.test(name))
  // A server that was named outright may well serve Claude or Gemini, as OpenRouter does.
  if (baseUrl || (apiKey && !named)) return { model: name, apiKey, baseUrl: readHttpUrl('OPENAI_BASE_URL', baseUrl) }
  const api = named ?? (offered.length === 1 ? offered[0] : undefined)
  if (api === undefined) {
    throw new SetupError(
      `Found BELAY_MODEL, but ${offered.length > 0 ? `cannot tell whose model "${name}" is` : 'no server for it'}. ` +
        'Set OPENAI_API_KEY for OpenAI, or OPENAI_BASE_URL for a compatible server, such as ' +
        `http://localhost:11434/v1, or one of ${NATIVE_APIS.map((each) => MODEL_APIS[each].keyVariable).join(' and ')}.`,
    )
  }
  const given = settings[api]
  return { api, model: name, apiKey: given?.apiKey, baseUrl: readHttpUrl(MODEL_APIS[api].urlVariable, given?.baseUrl) }
}
