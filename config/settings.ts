import { homedir } from 'node:os'
import { delimiter, join, resolve } from 'node:path'
import { loadClientConnectConfig } from '@temporalio/envconfig'
import { MODEL_APIS, type ModelApi } from '../core/contract/model.js'
import { SetupError } from './error.js'

const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const
const DEFAULT_PORT = 7700
/** As for psql, each stands in for the parameter if the URL does not have it. */
const POSTGRES_TLS_VARIABLES = {
  sslmode: 'PGSSLMODE',
  sslrootcert: 'PGSSLROOTCERT',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslcrl: 'PGSSLCRL',
  channel_binding: 'PGCHANNELBINDING',
}

export type Environment = Record<string, string>
type ConnectionOptions = ReturnType<typeof loadClientConnectConfig>['connectionOptions']
type Credentials = Pick<ConnectionOptions, 'apiKey' | 'tls' | 'metadata'>

interface TemporalSettings {
  /** Whether the environment or a Temporal profile names a server. */
  configured: boolean
  /** Fits both `Connection.connect` and `NativeConnection.connect`. */
  connection: Credentials & { address: string }
  namespace: string
  taskQueue: string
  /** Without a trailing slash. */
  uiUrl?: string
}

type ModelServer = { apiKey?: string; baseUrl?: string }

/** An API that is not OpenAI's, and so has variables of its own. */
export type NativeApi = Exclude<ModelApi, 'chat' | 'responses'>
export const NATIVE_APIS = Object.keys(MODEL_APIS).filter((api) => !['chat', 'responses'].includes(api)) as NativeApi[]

export interface Settings {
  /** The working folder, where the config file is looked for. */
  cwd: string
  home: string
  /** Programs that Belay installs, shared by all of a user's homes. */
  cache: string
  /** The folder in `cache` for Belay's own bubblewrap, whose `bin/bwrap` a worker uses if the PATH has none. */
  bubblewrapFolder: string
  configPath?: string
  host: string
  port: number
  portConfigured: boolean
  /** Where others reach the API. */
  url?: string
  databaseUrl?: string
  logLevel: (typeof LOG_LEVELS)[number]
  temporal: TemporalSettings
  /** Makes the model `default` when the config file has none. The server at the top is OpenAI's, or one like it. */
  model: ModelServer & { name?: string } & Partial<Record<NativeApi, ModelServer>>
  /** The folders of PATH. */
  path: string[]
  /** For child processes to inherit. It holds secrets: never log it. */
  env: Environment
}

export function readSettings(source: NodeJS.ProcessEnv = process.env, cwd: string = process.cwd()): Settings {
  const env = withValues(source, (value) => value)
  // Compose files and CI pass unset variables on as empty ones, and an empty TEMPORAL_API_KEY would turn TLS on.
  const set = withValues(source, (value) => value.trim() || undefined)
  const cache = resolve(set.XDG_CACHE_HOME ?? join(set.HOME ?? homedir(), '.cache'), 'belay')
  const server = (api: ModelApi): ModelServer => ({
    apiKey: set[MODEL_APIS[api].keyVariable],
    baseUrl: set[MODEL_APIS[api].urlVariable],
  })
  const nativeServers = Object.fromEntries(NATIVE_APIS.map((api) => [api, server(api)]))
  return {
    cwd,
    home: resolve(cwd, set.BELAY_HOME ?? '.belay'),
    cache,
    bubblewrapFolder: join(cache, 'bubblewrap'),
    configPath: set.BELAY_CONFIG && resolve(cwd, set.BELAY_CONFIG),
    host: readHost(set.BELAY_HOST),
    port: readPort(set.BELAY_PORT),
    portConfigured: set.BELAY_PORT !== undefined,
    url: readHttpUrl('BELAY_URL', set.BELAY_URL),
    databaseUrl: readDatabaseUrl(set),
    logLevel: readLogLevel(set.BELAY_LOG_LEVEL),
    temporal: readTemporal(set),
    model: { ...server('chat'), ...nativeServers, name: set.BELAY_MODEL },
    path: (set.PATH ?? '').split(delimiter).filter(Boolean),
    env,
  }
}

export function readHttpUrl(variable: string, value: string | undefined): string | undefined {
  if (value === undefined) return undefined
  if (/^https?:\/\//i.test(value) && URL.canParse(value)) return value.replace(/\/+$/, '')
  throw new SetupError(`${variable} must be a URL that starts with http:// or https://.`)
}

function withValues(source: NodeJS.ProcessEnv, read: (value: string) => string | undefined): Environment {
  const result: Environment = {}
  for (const [name, raw] of Object.entries(source)) {
    const value = raw === undefined ? undefined : read(raw)
    if (value !== undefined) result[name] = value
  }
  return result
}

function readHost(value = '127.0.0.1'): string {
  const host = value.replace(/^\[(.*)\]$/, '$1')
  if (/^[\w.-]+$/.test(host) || URL.canParse(`http://[${host}]`)) return host
  throw new SetupError(`BELAY_HOST must be a host name or an address, without a scheme or port, not "${value}".`)
}

function readPort(value: string | undefined): number {
  if (value === undefined) return DEFAULT_PORT
  if (/^\d+$/.test(value) && Number(value) <= 65_535) return Number(value)
  throw new SetupError(`BELAY_PORT must be a number from 1 to 65535, or 0 for any free port, not "${value}".`)
}

function readDatabaseUrl(set: Environment): string | undefined {
  let url = set.DATABASE_URL
  if (url === undefined) return undefined
  if (!/^postgres(ql)?:\/\//.test(url))
    throw new SetupError('DATABASE_URL must be a Postgres URL, such as postgres://user:password@localhost:5432/belay.')
  for (const [name, variable] of Object.entries(POSTGRES_TLS_VARIABLES)) {
    const value = set[variable]
    if (value !== undefined && !new RegExp(`[?&]${name}=`).test(url))
      url += `${url.includes('?') ? '&' : '?'}${name}=${encodeURIComponent(value)}`
  }
  return url
}

function readLogLevel(value = 'info'): Settings['logLevel'] {
  const level = LOG_LEVELS.find((name) => name === value.toLowerCase())
  if (level) return level
  throw new SetupError(`BELAY_LOG_LEVEL must be one of ${LOG_LEVELS.join(', ')}, not "${value}".`)
}

function readTemporal(set: Environment): TemporalSettings {
  const { connection, address, namespace } = readTemporalProfile(set)
  if (address?.includes('://')) {
    throw new SetupError(`TEMPORAL_ADDRESS must be host:port without a scheme, not "${address}".`)
  }
  return {
    configured: address !== undefined,
    connection: { ...connection, address: address ?? '127.0.0.1:7233' },
    namespace: namespace ?? 'default',
    taskQueue: set.TEMPORAL_TASK_QUEUE ?? 'belay',
    uiUrl: readHttpUrl('TEMPORAL_UI_URL', set.TEMPORAL_UI_URL),
  }
}

type Profile = { connection: Credentials; address?: string; namespace?: string }

function readTemporalProfile(set: Environment): Profile {
  try {
    const { connectionOptions, namespace } = loadClientConnectConfig({ overrideEnvVars: set })
    const { address, apiKey, tls, metadata } = connectionOptions
    return { connection: { apiKey, tls, metadata }, address, namespace }
  } catch (cause) {
    throw SetupError.because('The TEMPORAL_* settings cannot be used', cause)
  }
}

/** The keys in the environment, also those that no model of the config has: a `languageModel` may read them itself. */
export function keysIn({ model, temporal }: Settings): (string | undefined)[] {
  return [model.apiKey, ...NATIVE_APIS.map((api) => model[api]?.apiKey), temporal.connection.apiKey?.toString()]
}
