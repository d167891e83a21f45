import { defineConfig } from 'belay'
import { reviewReply, rules } from './rules.js'
import { tools } from './shop.js'

export default defineConfig({
  // Any OpenAI-compatible server will do. docs/evals.md has the command that serves this model with llama.cpp.
  models: {
    default: {
      baseUrl: process.env.OPENAI_BASE_URL ?? 'http://127.0.0.1:8080/v1',
      model: process.env.BELAY_MODEL ?? 'SmolLM2-1.7B-Instruct',
      maxOutputTokens: 96,
      params: { temperature: 0.7, parallel_tool_calls: false },
    },
  },
  tools: [...tools, reviewReply],
  policies: rules,
  graphs: './graphs',
})
