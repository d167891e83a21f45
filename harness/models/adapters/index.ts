import type { Adapter } from '../adapter.js'
import type { Provider } from '../provider.js'
import { anthropic } from './anthropic.js'
import { gemini } from './gemini.js'
import { languageModel } from './language-model.js'
import { chat, responses } from './openai.js'

/** The compiler asks for an entry here when `MODEL_APIS` gains one. */
export const ADAPTERS: Record<Provider['api'], Adapter> = { chat, responses, anthropic, gemini, languageModel }
