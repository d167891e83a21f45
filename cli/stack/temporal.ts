import { mkdirSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import type { LocalServer, StackContext } from './context.js'
import { freePort, LOOPBACK } from './ports.js'
import { run } from './programs.js'
import { endLeftover, launchServer, retryTakenPorts, type ServerKind } from './server-process.js'
import { findTemporal } from './temporal-program.js'

// Every write is synced before it is acknowledged, so nothing is lost by cutting its slow shutdown short.
const TEMPORAL: ServerKind = { name: 'Temporal', graceMs: 1500 }
const RETENTION = `${30 * 24}h`
const UNTHROTTLED = 100_000

const TUNING = {
  // These two take a step from about 100 ms to about 15.
  'history.transferProcessorMaxPollRPS': 1000,
  'system.enableActivityEagerExecution': true,
  // Partitions and rate limits protect a shared cluster. On one machine they only add delay.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'frontend.rps': UNTHROTTLED,
  'frontend.namespaceRPS': UNTHROTTLED,
  'history.rps': UNTHROTTLED,
  'matching.rps': UNTHROTTLED,
  'frontend.persistenceMaxQPS': UNTHROTTLED,
  'history.persistenceMaxQPS': UNTHROTTLED,
  'matching.persistenceMaxQPS': UNTHROTTLED,
}

interface TemporalOptions {
  /** Preferred ports; 0 for any. */
  port: number
  uiPort: number
  namespace: string
  codecEndpoint?: string
  /** For tests, whose data need not outlast a power cut. The server then syncs nothing, and trades memory for speed. */
  throwaway?: boolean
}

/** Go collects garbage less often, and spins on fewer cores, which leaves more of them to the tests. */
const THROWAWAY_RUNTIME = { GOGC: '400', GOMAXPROCS: String(Math.ceil(availableParallelism() / 2)) }

interface LocalTemporal extends LocalServer {
  address: string
  uiUrl: string
  binary: string
}

export async function startTemporal(options: TemporalOptions, context: StackContext): Promise<LocalTemporal> {
  const [binary] = await Promise.all([findTemporal(context), endLeftover(TEMPORAL, context)])
  const folder = join(context.home, 'temporal')
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  // The user's TEMPORAL_* variables and profiles describe some other server.
  const env = { HOME: folder, PATH: context.env.PATH, ...(options.throwaway && THROWAWAY_RUNTIME) }

  const temporal = await retryTakenPorts(async () => {
    const port = await freePort(options.port)
    const uiPort = await freePort(options.uiPort)
    const address = `${LOOPBACK}:${port}`
    const args = serverArguments({ ...options, port, uiPort })
    // Whatever answers on the port might be another's server. The log can only be this one's.
    const isReady = (log: string): boolean => new RegExp(`UI:\\s+http://\\S+:${uiPort}`).test(log)
    const server = await launchServer(
      TEMPORAL,
      { program: binary, args, options: { cwd: folder, env }, isReady },
      context,
    )
    return { ...server, address, uiUrl: `http://${LOOPBACK}:${uiPort}`, binary }
  })

  try {
    const target = ['--address', temporal.address, '--namespace', options.namespace]
    const update = ['operator', 'namespace', 'update', ...target, '--retention', RETENTION]
    await run(binary, update, { env, signal: context.signal })
  } catch (error) {
    await temporal.stop()
    throw error
  }
  return temporal
}

function serverArguments({ port, uiPort, namespace, codecEndpoint, throwaway }: TemporalOptions): string[] {
  return [
    'server',
    'start-dev',
    `--ip=${LOOPBACK}`,
    `--port=${port}`,
    `--ui-port=${uiPort}`,
    `--namespace=${namespace}`,
    // Relative, because the path becomes part of a URL, where `?`, `#` and `%` would be misread.
    '--db-filename=temporal.db',
    '--sqlite-pragma=journal_mode=WAL',
    `--sqlite-pragma=synchronous=${throwaway ? 'OFF' : 'FULL'}`,
    ...Object.entries(TUNING).map(([key, value]) => `--dynamic-config-value=${key}=${value}`),
    // Temporal otherwise holds back a retry that comes within a second of its run's start.
    ...(throwaway ? ['--dynamic-config-value=history.workflowIdReuseMinimalInterval="0s"'] : []),
    ...(codecEndpoint ? [`--ui-codec-endpoint=${codecEndpoint}`] : []),
  ]
}
