import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { ProvidedContext } from 'vitest'
import type { TestProject } from 'vitest/node'
import { installBubblewrap } from '../../cli/stack/bubblewrap-program.js'
import { startPostgres } from '../../cli/stack/postgres.js'
import { startTemporal } from '../../cli/stack/temporal.js'
import { startTogether } from '../../cli/stack/together.js'
import { workflowBundle } from '../../worker/bundle.js'
import { startPgBouncer, withSbin } from './pgbouncer.js'
import { setupContext } from './setup-context.js'
import { requirePrograms } from './system-packages.js'

declare module 'vitest' {
  export interface ProvidedContext {
    temporalAddress: string
    temporalUiUrl: string
    temporalBinary: string
    /** A superuser's URL, with a query string: change the database through `new URL(…).pathname`. */
    postgresUrl: string
    /** The same for Belay to use: through PgBouncer under `npm run test:pooler`. */
    databaseUrl: string
  }
}

type Servers = { provided: Omit<ProvidedContext, 'chromium' | 'headlessShell'>; stop(): Promise<void> }

async function startServers(): Promise<Servers> {
  // Test processes inherit this environment, and must never reach the developer's own servers or spend their money.
  for (const name of Object.keys(process.env)) {
    if (/^(DATABASE_URL$|TEMPORAL_|OPENAI_|ANTHROPIC_|GEMINI_|BELAY_(CONFIG|HOME|HOST|PORT|MODEL|URL|KEY)$)/.test(name))
      delete process.env[name]
  }
  await requirePrograms(['git', 'curl', 'openssl', 'pgbouncer'], withSbin(setupContext()))
  await installBubblewrap(setupContext())
  // Each of the first test files would otherwise build it for itself.
  await workflowBundle(setupContext().cache)
  const home = mkdtempSync(join(tmpdir(), 'belay-test-'))
  const removeHome = () => rmSync(home, { recursive: true, force: true })
  const context = { ...setupContext(), home }
  const [temporal, postgres] = await startTogether([
    startTemporal({ port: 0, uiPort: 0, namespace: 'default', throwaway: true }, context),
    startPostgres({ port: 0, maxConnections: 300, throwaway: true }, context),
  ]).catch((error) => {
    removeHome()
    throw error
  })
  const stop = () => Promise.all([temporal.stop(), postgres.stop()]).then(removeHome)
  const pooler = process.env.THROUGH_PGBOUNCER
    ? await startPgBouncer(postgres.url).catch((error) => stop().then(() => Promise.reject(error)))
    : undefined
  // The test kit uses these, and starts none of its own.
  process.env.BELAY_TEST_DATABASE_URL = postgres.url
  process.env.BELAY_TEST_TEMPORAL_ADDRESS = temporal.address
  return {
    provided: {
      temporalAddress: temporal.address,
      temporalUiUrl: temporal.uiUrl,
      temporalBinary: temporal.binary,
      postgresUrl: postgres.url,
      databaseUrl: (pooler ?? postgres).url,
    },
    async stop() {
      await pooler?.stop()
      await stop()
    },
  }
}

/** The first project starts the servers for all. It says so on the root project, whose context every project gets. */
export default async function setup({ vitest }: TestProject) {
  if ('postgresUrl' in vitest.getProvidedContext()) return undefined
  const { provided, stop } = await startServers()
  for (const [name, value] of Object.entries(provided)) vitest.provide(name, value)
  return stop
}
