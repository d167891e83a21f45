import { defineConfig } from 'belay'
import { announce } from './graphs/announce.js'
import { draft } from './graphs/draft.js'
import { countWords, publish } from './tools.js'

// Agents use the model `default`: set BELAY_MODEL, with OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY or
// OPENAI_BASE_URL. Or name it here, as in
//   models: { default: { baseUrl: 'http://localhost:11434/v1', model: 'qwen3' } },
export default defineConfig({
  tools: [countWords, publish],
  // A folder brings its YAML files.
  graphs: [announce, draft, './graphs'],
})
