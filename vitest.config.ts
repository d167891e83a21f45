import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config'
import { COMPILED, compiledSource } from './test/support/compiled-source.js'
import { LongFirst } from './test/support/long-first.js'

const SERVERS = 'test/support/global-setup.ts'
/** A replay leaves hooks on promises that slow its process down, and these upgrades all restore the same runs. */
const ISOLATED = 'test/integration/{local-tools,scale,timeouts,upgrade*,work-queue-upgrade}.test.ts'
/** `npm test` leaves these to `npm run test:long`: whole examples, sweeps, tests under load, and those that start many servers. */
const LONG =
  'test/integration/{airline,chaos,dev,example-bug-fixers,inbox-agreement,kit-servers,model-outage-crowd,work-queue-crash}.test.ts'
/** It checks that Temporal takes no task for lost, which holds only while other tests leave its worker some processor. */
const ALONE = 'test/integration/recovery-load.test.ts'
const LONG_IN_BROWSER = 'test/e2e/{editor,every-page,example-invoice,support-chat}.test.ts'
const BROWSER_AND_SERVERS = ['test/support/browser-setup.ts', SERVERS]

function withServers(test: TestProjectInlineConfiguration['test']): TestProjectInlineConfiguration {
  return {
    plugins: [compiledSource()],
    test: {
      globalSetup: SERVERS,
      setupFiles: 'test/support/between-files.ts',
      isolate: false,
      server: { deps: { external: [COMPILED] } },
      // A larger young generation spares most of the garbage collector's work.
      execArgv: ['--max-semi-space-size=64'],
      testTimeout: 120_000,
      hookTimeout: 120_000,
      // One more than two cores, since many of these tests wait for timers.
      maxWorkers: 3,
      sequence: { groupOrder: 1 },
      ...test,
    },
  }
}

// Few files are isolated, since loading and optimising all code anew would take about as long as their tests do.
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
          isolate: false,
          unstubEnvs: true,
          testTimeout: 30_000,
          hookTimeout: 30_000,
        },
      },
      withServers({
        name: 'integration',
        include: ['test/integration/**/*.test.ts'],
        exclude: [ISOLATED, LONG, ALONE],
      }),
      withServers({ name: 'integration-long', include: [LONG] }),
      withServers({ name: 'integration-alone-long', include: [ALONE], sequence: { groupOrder: 2 } }),
      withServers({ name: 'integration-isolated', include: [ISOLATED], isolate: true }),
      // These have a project of their own so that Chromium is fetched only when one of them is to run.
      withServers({
        name: 'browser',
        include: ['test/e2e/**/*.test.ts'],
        exclude: [LONG_IN_BROWSER],
        globalSetup: BROWSER_AND_SERVERS,
      }),
      withServers({ name: 'browser-long', include: [LONG_IN_BROWSER], globalSetup: BROWSER_AND_SERVERS }),
    ],
  },
})
