import type { Environment, Settings } from '../../config/settings.js'
import type { LocalServer, StackContext } from './context.js'
import { startPostgres } from './postgres.js'
import { startTemporal } from './temporal.js'
import { startTogether } from './together.js'

const TEMPORAL_PORTS = { port: 7233, uiPort: 8233 }
// Not 5432, which the machine's own Postgres may want later.
const POSTGRES = { port: 7732, maxConnections: 100 }

interface Servers extends LocalServer {
  /** The user's environment, pointed at these servers. */
  env: Environment
}

/** Starts whichever of Temporal and Postgres the environment does not already name. */
export async function startServers(settings: Settings, apiUrl: string, context: StackContext): Promise<Servers> {
  const { configured, namespace, taskQueue } = settings.temporal
  const giveUp = new AbortController()
  const shared = { ...context, signal: AbortSignal.any([context.signal, giveUp.signal]) }
  const announce = async <Server>(name: string, start: () => Promise<Server>): Promise<Server> => {
    context.report(`Starting ${name}…`)
    return start().catch((error: unknown) => {
      giveUp.abort(error)
      throw giveUp.signal.reason
    })
  }
  const temporalOptions = { ...TEMPORAL_PORTS, namespace, codecEndpoint: `${apiUrl}/codec` }
  const none = Promise.resolve(undefined)
  const [temporal, postgres] = await startTogether([
    configured ? none : announce('Temporal', () => startTemporal(temporalOptions, shared)),
    settings.databaseUrl ? none : announce('Postgres', () => startPostgres(POSTGRES, shared)),
  ])

  const inherited = Object.entries(settings.env).filter(([name]) => !(temporal && name.startsWith('TEMPORAL_')))
  const started = [temporal, postgres].filter((server) => server !== undefined)
  return {
    env: {
      ...Object.fromEntries(inherited),
      ...(postgres && { DATABASE_URL: postgres.url }),
      ...(temporal && {
        TEMPORAL_ADDRESS: temporal.address,
        TEMPORAL_UI_URL: temporal.uiUrl,
        TEMPORAL_NAMESPACE: namespace,
        TEMPORAL_TASK_QUEUE: taskQueue,
        TEMPORAL_TLS: 'false',
      }),
    },
    crashed: Promise.race(started.map((server) => server.crashed)),
    stop: async () => void (await Promise.all(started.map((server) => server.stop()))),
  }
}
