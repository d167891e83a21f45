import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'
import { LongFirst } from './test/support/long-first.js'

const SERVERS = 'test/support/global-setup.ts'
const source = (file: string): string => fileURLToPath(new URL(file, import.meta.url))
/** The examples import the package, which a checkout has not built. */
const PACKAGE = { 'belay/testing': source('testing/index.ts'), belay: source('sdk/index.ts') }
const WITH_SERVERS = {
  testTimeout: 120_000,
  hookTimeout: 120_000,
  // One more than two cores, since many of these tests wait for timers.
  maxWorkers: 3,
  sequence: { groupOrder: 1 },
}

export default defineConfig({
  test: {
    maxWorkers: 2,
    sequence: { sequencer: LongFirst },
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/{integration,live,e2e}/**', '**/node_modules/**'],
          globalSetup: 'test/support/unit-setup.ts',
          // Loading every library anew for each file would take nearly as long as the tests do.
          isolate: false,
          unstubEnvs: true,
          testTimeout: 30_000,
          hookTimeout: 30_000,
        },
      },
      {
        test: {
          name: 'integration',
          include: ['test/integration/**/*.test.ts'],
          globalSetup: SERVERS,
          alias: PACKAGE,
          ...WITH_SERVERS,
        },
      },
      {
        // These have a project of their own so that Chromium is fetched only when one of them is to run.
        test: {
          name: 'browser',
          include: ['test/e2e/**/*.test.ts'],
          globalSetup: ['test/support/browser-setup.ts', SERVERS],
          ...WITH_SERVERS,
        },
      },
    ],
  },
})
