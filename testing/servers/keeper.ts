// A process of its own, which runs Temporal and Postgres for as long as any test process that uses them is alive.

import { type ChildProcess, spawn } from 'node:child_process'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { StackContext } from '../../cli/stack/context.js'
import { readIdentity } from '../../cli/stack/identity.js'
import { withLock } from '../../cli/stack/lock.js'
import { startPostgres } from '../../cli/stack/postgres.js'
import { startTemporal } from '../../cli/stack/temporal.js'
import { startTogether } from '../../cli/stack/together.js'
import { readTestSettings, type TestServers } from '../../config/test-settings.js'
import { messageOf } from '../../core/errors/thrown.js'
import { ServerRegistry } from './registry.js'

const LOOK_EVERY_MS = 250
/** For scripts that are run one after another, with no runner that outlives them. */
const LINGER_MS = 3000
/** A test's Belay takes up to 25. */
const MAX_CONNECTIONS = 800

async function announceWhileUsed(registry: ServerRegistry, servers: TestServers, signal: AbortSignal): Promise<void> {
  do {
    registry.announce(servers)
    for (let unusedMs = 0; unusedMs < LINGER_MS && !signal.aborted; ) {
      await sleep(LOOK_EVERY_MS)
      unusedMs = registry.hasUsers() ? 0 : unusedMs + LOOK_EVERY_MS
    }
    registry.withdraw()
  } while (registry.hasUsers() && !signal.aborted)
}

/** A shell that stops the servers if this process is killed, which it learns from its input being closed. */
function startWatchdog(home: string): ChildProcess {
  const pids = ['temporal', 'postgres'].flatMap((name) => readIdentity(join(home, 'run', `${name}.json`))?.pid ?? [])
  const args = ['-c', 'read _; kill -INT "$@"', 'sh', ...pids.map(String)]
  return spawn('/bin/sh', args, { detached: true, stdio: ['pipe', 'ignore', 'ignore'] })
}

async function keep(registry: ServerRegistry, context: StackContext, stopping: AbortController): Promise<void> {
  const [temporal, postgres] = await startTogether([
    startTemporal({ port: 0, uiPort: 0, namespace: 'default', throwaway: true }, context),
    startPostgres({ port: 0, maxConnections: MAX_CONNECTIONS, throwaway: true }, context),
  ])
  const watchdog = startWatchdog(registry.folder)
  void Promise.race([temporal.crashed, postgres.crashed]).then((error) => stopping.abort(error))
  try {
    await announceWhileUsed(registry, { databaseUrl: postgres.url, temporalAddress: temporal.address }, stopping.signal)
  } finally {
    await Promise.all([temporal.stop(), postgres.stop()]).finally(() => watchdog.kill())
  }
}

async function main(): Promise<void> {
  const { settings } = readTestSettings()
  const registry = new ServerRegistry(settings.cache)
  const stopping = new AbortController()
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort())
  // Whoever started this process stops listening once the servers are up, or has been killed.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})
  const context = { ...settings, home: registry.folder, signal: stopping.signal, report: console.log }
  const removeData = (): void => {
    for (const name of ['postgres', 'temporal']) rmSync(join(registry.folder, name), { recursive: true, force: true })
  }
  await withLock(join(registry.folder, 'keeper.lock'), stopping.signal, async () => {
    if (registry.hasUsers()) await keep(registry, context, stopping).finally(removeData)
  })
}

await main().catch((error: unknown) => {
  console.error(messageOf(error))
  process.exitCode = 1
})
