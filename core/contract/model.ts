import type { JsonObject } from '../values/json.js'

const OPENAI = { url: 'https://api.openai.com/v1', keyVariable: 'OPENAI_API_KEY', urlVariable: 'OPENAI_BASE_URL' }

/** The APIs that Belay speaks: where each is served by default, and the variables that define a model on it. */
export const MODEL_APIS = {
  chat: OPENAI,
  responses: OPENAI,
  anthropic: {
    url: 'https://api.anthropic.com/v1',
    keyVariable: 'ANTHROPIC_API_KEY',
    urlVariable: 'ANTHROPIC_BASE_URL',
  },
  gemini: {
    url: 'https://generativelanguage.googleapis.com/v1beta',
    keyVariable: 'GEMINI_API_KEY',
    urlVariable: 'GEMINI_BASE_URL',
  },
}
export type ModelApi = keyof typeof MODEL_APIS

export const LANGUAGE_MODEL_VERSIONS = ['v2', 'v3', 'v4'] as const

/** A model from one of the AI SDK's provider packages, such as `bedrock('…')`. */
export interface LanguageModel {
  readonly specificationVersion: (typeof LANGUAGE_MODEL_VERSIONS)[number]
  readonly provider: string
  readonly modelId: string
  doStream(options: never): PromiseLike<unknown>
}

/** USD per million tokens. `cachedInput` defaults to `input`, and `cacheWrite` to 1.25 times `input`, or twice with `cache: '1h'`. */
export type Price = { input: number; cachedInput?: number; cacheWrite?: number; output: number }

export type ModelConfig = {
  /** Defaults to the server of the vendor whose `api` it is. */
  baseUrl?: string
  apiKey?: string
  model: string
  /** Defaults to `responses` for OpenAI and Azure, else `chat`. */
  api?: ModelApi
  /** Takes the place of `api`, `baseUrl` and `apiKey`. */
  languageModel?: LanguageModel
  /** `false` stops Belay from asking for prompt caching, where a provider has to be asked. `1h` is Claude's longer cache. */
  cache?: boolean | '1h'
  contextWindow?: number
  maxOutputTokens?: number
  /** What it can be sent besides text. The default goes by its provider and its name. */
  accepts?: ('image' | 'pdf')[]
  /** In one request, where a page of a PDF counts as one. The default goes by its provider. */
  maxImages?: number
  /** Another model's name, asked when this one has failed for good. */
  fallback?: string
  /** How long a call waits for a provider that is down or limits its rate. Defaults to `30m`. */
  retryFor?: string
  price?: Price
  /** These three hold across all workers. */
  concurrency?: number
  requestsPerMinute?: number
  tokensPerMinute?: number
  /** Durations: for a whole reply, and for silence within one. */
  timeout?: string
  idleTimeout?: string
  /** Added to every request body, such as `{ temperature: 0 }`. */
  params?: JsonObject
  headers?: Record<string, string>
  /** How an agent's `schema` reaches the model. It is checked by Belay either way. */
  structuredOutput?: 'json_schema' | 'json_object' | 'prompt'
  /** The server's template opens `<think>` itself, so replies hold only the closing tag. */
  opensThinkTag?: boolean
  /** Reads a reply that is wholly a tool call written as text as that call. */
  parseTextToolCalls?: boolean
  /** Writes calls to a JSON Lines file, or answers from it without the network. */
  recording?: { file: string; mode: 'record' | 'replay' }
  /** Replaces personal data with placeholders in what this model is sent. */
  redactPersonalData?: boolean
}

/** A model as a config file gives it. An AI SDK model knows its own name, and an AI SDK provider is asked for `model`. */
export type ModelDefinition =
  | ModelConfig
  | (Omit<ModelConfig, 'model' | 'languageModel'> &
      (
        | { languageModel: LanguageModel }
        | { languageModel: { languageModel(model: string): LanguageModel }; model: string }
      ))

/** `inputTokens` includes those read from a cache and those written to one; `outputTokens` includes reasoning. */
export type TokenUsage = {
  inputTokens: number
  cachedInputTokens: number
  /** Absent when nothing was written. */
  cacheWriteTokens?: number
  outputTokens: number
}

export const NO_TOKENS: TokenUsage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 }
