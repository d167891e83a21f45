import { randomBytes } from 'node:crypto'
import {
  chmodSync,
  chownSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import pg from 'pg'
import { SetupError } from '../../config/error.js'
import { type Account, canReach, postgresAccount } from './account.js'
import type { LocalServer, StackContext } from './context.js'
import { identify } from './identity.js'
import { freePort, LOOPBACK } from './ports.js'
import { findPostgres } from './postgres-program.js'
import { run } from './programs.js'
import { endLeftover, launchServer, retryTakenPorts, type ServerKind } from './server-process.js'

const POSTGRES: ServerKind = { name: 'Postgres', graceMs: 30_000 }
const USER = 'belay'
const DATABASE = 'belay'

interface PostgresOptions {
  /** Preferred; 0 for any. */
  port: number
  maxConnections: number
  /** For tests, whose data need not outlast a power cut. Syncing would be most of the cost of a new database. */
  throwaway?: boolean
}

interface LocalPostgres extends LocalServer {
  /** A superuser's, password included. */
  url: string
}

interface Installation {
  bin: string
  account: Account | undefined
  /** Holds `data` and `password`. */
  folder: string
  /** The same folder, by a path that the account can follow. */
  seenAs: string
  /** The folder's file descriptor. */
  inherit: number
}

export async function startPostgres(options: PostgresOptions, context: StackContext): Promise<LocalPostgres> {
  await endLeftover(POSTGRES, context)
  const folder = join(context.home, 'postgres')
  const data = join(folder, 'data')
  mkdirSync(folder, { recursive: true })
  chmodSync(folder, 0o755)
  const major = existsSync(data) ? Number(readFileSync(join(data, 'PG_VERSION'), 'utf8')) : undefined
  const account = postgresAccount(data)
  const bin = await findPostgres(major, account, context)

  const installation = { bin, account, folder, seenAs: pathFor(account, folder), inherit: openSync(folder, 'r') }
  try {
    if (major === undefined) await initialise(installation, context)
    clearStaleLock(data)
    return await retryTakenPorts(() => launch(installation, options, context))
  } finally {
    closeSync(installation.inherit)
  }
}

/** A home under /root is closed to other accounts. An inherited descriptor gets there without opening it to anyone. */
function pathFor(account: Account | undefined, folder: string): string {
  if (canReach(account, folder)) return folder
  if (process.platform === 'linux') return '/proc/self/fd/3'
  throw new SetupError(
    `Postgres does not run as root, and other accounts cannot enter ${folder}. ` +
      'Run Belay as an ordinary user, or set BELAY_HOME to a folder that they can enter.',
  )
}

/** Builds the data under another name, so that a start that is cut off leaves nothing half made. */
async function initialise(
  { bin, account, folder, seenAs, inherit }: Installation,
  context: StackContext,
): Promise<void> {
  context.report('Creating the database…')
  const draft = join(folder, 'data.new')
  const password = join(folder, 'password')
  for (const path of [draft, password]) rmSync(path, { recursive: true, force: true, maxRetries: 5 })
  mkdirSync(draft, { mode: 0o700 })
  writeFileSync(password, randomBytes(24).toString('hex'), { mode: 0o600, flush: true })
  if (account) for (const path of [draft, password]) chownSync(path, account.uid, account.gid)
  const args = [
    `--pgdata=${join(seenAs, 'data.new')}`,
    `--pwfile=${join(seenAs, 'password')}`,
    `--username=${USER}`,
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    '--locale=C',
  ]
  await run(join(bin, 'initdb'), args, {
    ...account,
    inherit,
    cwd: '/',
    env: environment(context),
    signal: context.signal,
  })
  renameSync(draft, join(folder, 'data'))
}

/** Postgres takes a killed server for a live one until it has been reaped, which some containers never do. */
function clearStaleLock(data: string): void {
  const file = join(data, 'postmaster.pid')
  if (!existsSync(file)) return
  const pid = Number.parseInt(readFileSync(file, 'utf8'), 10)
  if (existsSync(`/proc/${pid}`) && !identify(pid)) rmSync(file)
}

async function launch(
  installation: Installation,
  options: PostgresOptions,
  context: StackContext,
): Promise<LocalPostgres> {
  const { bin, account, folder, seenAs, inherit } = installation
  const port = await freePort(options.port)
  const server = `postgres://${USER}:${readFileSync(join(folder, 'password'), 'utf8').trim()}@${LOOPBACK}:${port}`
  const parameters = {
    port,
    listen_addresses: LOOPBACK,
    unix_socket_directories: '',
    max_connections: options.maxConnections,
    ...(options.throwaway && { fsync: 'off', full_page_writes: 'off' }),
  }
  const running = await launchServer(
    POSTGRES,
    {
      program: join(bin, 'postgres'),
      args: [
        '-D',
        join(seenAs, 'data'),
        ...Object.entries(parameters).flatMap(([key, value]) => ['-c', `${key}=${value}`]),
      ],
      options: { ...account, cwd: '/', env: environment(context) },
      inherit,
      isReady: (log) => log.includes('ready to accept connections'),
    },
    context,
  )
  try {
    await createDatabase(`${server}/postgres`)
  } catch (error) {
    await running.stop()
    throw error
  }
  // Without these, the client would follow a PGSSLMODE or PGCHANNELBINDING meant for some other server.
  return { ...running, url: `${server}/${DATABASE}?sslmode=disable&channel_binding=disable` }
}

async function createDatabase(connectionString: string): Promise<void> {
  const client = new pg.Client({ connectionString, ssl: false })
  await client.connect()
  try {
    const { rowCount } = await client.query('select from pg_database where datname = $1', [DATABASE])
    if (rowCount === 0) await client.query(`create database ${DATABASE}`)
  } finally {
    await client.end()
  }
}

/** Leaves out the user's PG* variables, and keeps the log in English, since readiness is read from it. */
function environment({ env }: StackContext): NodeJS.ProcessEnv {
  return { PATH: env.PATH, LC_ALL: 'C' }
}
