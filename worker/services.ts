import { sleep } from '@temporalio/activity'
import type { Logger } from 'pino'
import { CallbackUrls } from '../activities/callback-urls.js'
import { Leases } from '../activities/leases.js'
import { Inviter } from '../activities/lines/inviter.js'
import { DeltaWriter } from '../activities/model/delta-writer.js'
import { PinnedRuns } from '../activities/pinned-runs.js'
import type { Services } from '../activities/services.js'
import { Quarantine } from '../activities/workers/quarantine.js'
import { Roster } from '../activities/workers/roster.js'
import { SetupError } from '../config/error.js'
import { createLogger } from '../config/log.js'
import { keysIn, type Settings } from '../config/settings.js'
import type { Config } from '../core/contract/config.js'
import { secretsOf } from '../core/redaction/configured.js'
import { type Harness, openHarness } from '../harness/harness.js'
import { createRedactor, type Redactor } from '../harness/redaction/redactor.js'
import { workspaceBlobs } from '../store/blobs.js'
import { BrowserSessionTable } from '../store/browser-sessions.js'
import { Database } from '../store/database.js'
import { readSharedSecret } from '../store/installation.js'
import { migrate } from '../store/migrate.js'
import { cleanUp } from './cleanup.js'

const CONNECTIONS = 12
const CONNECT_TIMEOUT_MS = 30_000

function harnessFor(
  settings: Settings,
  config: Config,
  { database, log, redactor, secret }: { database: Database; log: Logger; redactor: Redactor; secret: string },
): Harness {
  try {
    return openHarness(config, {
      ...settings,
      redactor,
      blobsOf: (origin) => workspaceBlobs(database, origin),
      browserSessions: { table: new BrowserSessionTable(database), secret },
      onServerOutput: (server, text) => log.debug({ server }, text),
    })
  } catch (cause) {
    throw SetupError.because(config.file ?? 'The config', cause)
  }
}

export async function openServices(settings: Settings, config: Config): Promise<Services & { close(): Promise<void> }> {
  const secrets = secretsOf(config, [settings.databaseUrl], keysIn(settings))
  let redactor = createRedactor({ secrets, key: '' })
  const personal = Object.values(config.models).some((model) => model.redactPersonalData)
  const log = createLogger(settings, 'worker', (line) => redactor.redact(line, { personal }).text)

  const onIdleError = (err: Error): void => log.warn({ err }, 'A connection to Postgres was lost')
  const connect = (connections: number): Database =>
    new Database(settings.databaseUrl ?? '', {
      connections,
      connectTimeoutMs: CONNECT_TIMEOUT_MS,
      onIdleError,
      lookupsOnly: true,
    })
  const [database, forLeases] = [connect(CONNECTIONS), connect(1)]
  const leases = new Leases(forLeases, config.worker.heartbeatTimeoutMs, (err) =>
    log.warn({ err }, 'Claims could not be renewed'),
  )
  const roster = new Roster(database, config, (err) => log.warn({ err }, 'The list of workers could not be updated'))
  const closeStore = async (): Promise<void> => {
    leases.close()
    await roster.leave()
    await Promise.all([database.close(), forLeases.close()])
  }

  try {
    await migrate(database).catch((cause: unknown) => {
      throw SetupError.because('The database in DATABASE_URL cannot be used', cause)
    })
    const secret = await readSharedSecret(database)
    redactor = createRedactor({ secrets, patterns: config.redaction?.patterns, key: secret })
    const harness = harnessFor(settings, config, { database, log, redactor, secret })
    const stopCleaning = cleanUp(harness, database, log)
    return {
      callbackUrls: new CallbackUrls(database, settings.url),
      config,
      database,
      deltas: new DeltaWriter(database, log),
      harness,
      leases,
      log,
      pinned: new PinnedRuns(database),
      inviter: new Inviter(database, config.tenants, log),
      quarantine: new Quarantine(sleep),
      roster,
      close: () => stopCleaning().then(harness.close).then(closeStore),
    }
  } catch (error) {
    await closeStore()
    throw error
  }
}
