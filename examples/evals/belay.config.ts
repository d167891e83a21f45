// Any OpenAI-compatible server will do. docs/evals.md has the command that serves this model with llama.cpp.
export default {
  models: {
    default: {
      baseUrl: process.env.OPENAI_BASE_URL ?? 'http://127.0.0.1:8080/v1',
      model: 'SmolLM2-135M-Instruct',
      contextWindow: 4096,
      maxOutputTokens: 32,
      params: { temperature: 0.7 },
    },
  },
  graphs: './graphs',
}
