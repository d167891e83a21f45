import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

// Read here, because the global setup clears these variables so that no other test can spend money.
const { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: apiKey, BELAY_MODEL: model } = process.env
if (!model || !(baseUrl || apiKey)) {
  console.error(
    'The live tests call a real model. Set BELAY_MODEL, and OPENAI_BASE_URL or OPENAI_API_KEY (or both). For example:\n' +
      '  OPENAI_BASE_URL=http://127.0.0.1:8080/v1 BELAY_MODEL=local npm run test:live',
  )
  process.exit(1)
}

declare module 'vitest' {
  export interface ProvidedContext {
    liveModel: { baseUrl?: string; apiKey?: string; model: string }
  }
}

export default defineConfig({
  root: fileURLToPath(new URL('../..', import.meta.url)),
  test: {
    include: ['test/live/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    provide: { liveModel: { baseUrl: baseUrl || undefined, apiKey: apiKey || undefined, model } },
    reporters: 'verbose',
    testTimeout: 900_000,
    hookTimeout: 120_000,
  },
})
