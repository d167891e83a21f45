import { Client, Connection } from '@temporalio/client'
import { SetupError } from '../config/error.js'
import { createLogger } from '../config/log.js'
import { keysIn, type Settings } from '../config/settings.js'
import type { Config } from '../core/contract/config.js'
import { secretsOf } from '../core/redaction/configured.js'
import { secretHider } from '../core/redaction/spellings.js'
import { Database, withAnswerTimeout } from '../store/database.js'
import { publishApiUrl } from '../store/installation.js'
import { migrate } from '../store/migrate.js'
import { isLocalOnly, isLoopback } from './access/local.js'
import { buildApp } from './app.js'
import { openBackground } from './background.js'
import { openChannels } from './channels/open.js'
import type { ApiContext } from './context.js'
import { Library } from './graphs/library.js'
import { GraphLoader } from './graphs/loader.js'
import { closeServer, withinGrace } from './http/shutdown.js'
import { Poller } from './poller.js'
import { expireRuns } from './runs/deletion.js'
import { Indexer } from './runs/indexer.js'
import { Watcher } from './runs/watcher.js'
import { deliverOutbox } from './temporal/outbox.js'
import { Sweep } from './temporal/sweep.js'
import { TriggerGraphCheck } from './triggers/graph-check.js'
import { subscribeWebhooks } from './webhooks/delivery.js'
import { WorkQueue } from './work/queue.js'
import { tasksOf } from './work/tasks.js'

/** The work queue keeps one of these, to listen for new jobs. */
const CONNECTIONS = 11
const CONNECT_TIMEOUT_MS = 5000
/** After a failover, the old server's connections would otherwise fill the pool until TCP gave up on them. */
const ANSWER_TIMEOUT_MS = 60_000
/** How soon a Temporal that was away is tried again. gRPC's own back-off grows to two minutes. */
const RECONNECT = { 'grpc.initial_reconnect_backoff_ms': 200, 'grpc.max_reconnect_backoff_ms': 1000 }

export type RunningApi = { url: string; context: ApiContext; stop(): Promise<void> }

export async function startApi(settings: Settings, config: Config): Promise<RunningApi> {
  const { host, port } = settings
  if (isLocalOnly(config) && !isLoopback(host)) {
    throw new SetupError(
      `Belay will not listen on ${host} without keys, as anyone there could approve anything. Set keys in belay.config.ts.`,
    )
  }
  const secrets = secretsOf(config, [settings.databaseUrl], keysIn(settings))
  const hideSecrets = secretHider(secrets, () => '[SECRET]')
  const log = createLogger(settings, 'api', hideSecrets)
  const onIdleError = (err: Error): void => log.warn({ err }, 'A connection to Postgres was lost')
  const { databaseUrl = '' } = settings
  const connect = (url: string, connections = 1): Database =>
    new Database(url, { connections, connectTimeoutMs: CONNECT_TIMEOUT_MS, onIdleError })
  const database = connect(withAnswerTimeout(databaseUrl, ANSWER_TIMEOUT_MS), CONNECTIONS)
  const probe = connect(withAnswerTimeout(databaseUrl, CONNECT_TIMEOUT_MS))
  // Lazy, so that the API accepts runs while Temporal is away.
  const connection = Connection.lazy({ ...settings.temporal.connection, channelArgs: RECONNECT })
  const temporal = new Client({ connection, namespace: settings.temporal.namespace })
  const watcher = new Watcher(database)

  const context: ApiContext = {
    settings,
    config,
    database,
    temporal,
    watcher,
    indexer: new Indexer(database),
    log,
    hideSecrets,
    library: new Library(database),
    deliver: () => outbox.kick(),
  }
  const outbox = new Poller('outbox', log, () => deliverOutbox(context))
  const graphLoader = new GraphLoader(context)
  const triggerCheck = new TriggerGraphCheck(context, () => graphLoader.names())
  const background = openBackground(context)
  const channels = openChannels(context)
  const queue = new WorkQueue(context, { ...tasksOf(context), ...channels.tasks })
  const sweep = new Sweep(context)
  const pollers = [
    outbox,
    new Poller('sweep', log, () => sweep.takeTurn()),
    new Poller('loading of graph files', log, () => graphLoader.round()),
    new Poller("check of the triggers' graphs", log, () => triggerCheck.round()),
    new Poller('deletion of old runs', log, () => expireRuns(context)),
    new Poller('indexing of runs', log, () => context.indexer.round()),
    ...background.pollers,
  ]
  const app = await buildApp(context, background, probe)

  const stop = async (): Promise<void> => {
    watcher.close()
    await closeServer(app)
    await withinGrace(Promise.all([queue.stop(), channels.stop(), ...pollers.map((poller) => poller.stop())]))
    await withinGrace(graphLoader.release())
    await withinGrace(Promise.all([database.close(), probe.close(), connection.close()]))
  }
  const explain =
    (what: string) =>
    async (cause: unknown): Promise<never> => {
      await stop()
      throw SetupError.because(what, cause)
    }

  // A migration may take any time.
  const migrating = connect(databaseUrl)
  await migrate(migrating)
    .finally(() => migrating.close())
    .then(() => subscribeWebhooks(context))
    .catch(explain('The database in DATABASE_URL cannot be used'))
  await graphLoader.round().catch(explain("The config's graphs cannot be read"))
  await channels.start().catch(explain('The channels cannot be opened'))
  const url = await app.listen({ host, port }).catch(explain(`The API cannot listen on ${host}:${port}`))
  await publishApiUrl(database, settings.url ?? url).catch(explain('The database in DATABASE_URL cannot be used'))
  for (const poller of pollers) poller.kick()
  queue.start()
  let stopping: Promise<void> | undefined
  return { url, context, stop: () => (stopping ??= stop()) }
}
