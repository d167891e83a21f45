import { spawn } from 'node:child_process'
import { createRequire } from 'node:module'
import { extname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { withLock } from '../../cli/stack/lock.js'
import { SetupError } from '../../config/error.js'
import type { Settings } from '../../config/settings.js'
import type { TestServers, TestSettings } from '../../config/test-settings.js'
import { ServerRegistry } from './registry.js'

const KEEPER = fileURLToPath(new URL(`keeper${extname(import.meta.url)}`, import.meta.url))
const LOOK_EVERY_MS = 50

async function startKeeper(registry: ServerRegistry, { env }: Settings): Promise<TestServers> {
  const tsx = (): string => pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href
  const keeper = spawn(process.execPath, KEEPER.endsWith('.ts') ? ['--import', tsx(), KEEPER] : [KEEPER], {
    cwd: registry.folder,
    // A debugger or a coverage tool is meant for the tests.
    env: { ...env, NODE_OPTIONS: '', NODE_V8_COVERAGE: '' },
    // It has to outlive a run that is killed as a group, to stop the servers.
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  let [complaint, ended] = ['', false]
  keeper.stdout.on('data', (progress) => process.stderr.write(progress))
  keeper.stderr.on('data', (text) => (complaint += text))
  keeper.on('error', ({ message }) => (complaint += message))
  keeper.on('close', () => (ended = true))
  try {
    for (; ; await sleep(LOOK_EVERY_MS)) {
      const servers = registry.servers()
      if (servers) return servers
      if (ended) {
        const remedy = 'To use running servers, set BELAY_TEST_DATABASE_URL and BELAY_TEST_TEMPORAL_ADDRESS.'
        throw new SetupError(`The servers for the tests could not be started. ${complaint.trim()}\n${remedy}`)
      }
    }
  } finally {
    keeper.stdout.destroy()
    keeper.stderr.destroy()
    keeper.unref()
  }
}

/** The servers that were given, else those that the user's test processes share, which are started if need be. */
export async function findServers({ given, settings, runnerPid }: TestSettings): Promise<TestServers> {
  if (given) return given
  const registry = new ServerRegistry(settings.cache)
  for (const pid of [process.pid, runnerPid]) registry.signUp(pid)
  const start = async (): Promise<TestServers> => registry.servers() ?? startKeeper(registry, settings)
  return registry.servers() ?? withLock(join(registry.folder, 'start.lock'), new AbortController().signal, start)
}
