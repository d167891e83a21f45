// What the test kit takes from the environment. It never reads the variables that name a developer's own servers.

import { MODEL_APIS } from '../core/contract/model.js'
import { SetupError } from './error.js'
import { readSettings, type Settings } from './settings.js'

/** Such as `OPENAI_`. */
const MODEL_PREFIXES = Object.values(MODEL_APIS).map(({ keyVariable }) => keyVariable.replace(/API_KEY$/, ''))
const OF_THE_DEVELOPER = new RegExp(
  `^(DATABASE_URL$|PG|TEMPORAL_|OTEL_|BELAY_(?!LOG_LEVEL$)|${MODEL_PREFIXES.join('|')})`,
)

export type TestServers = { databaseUrl: string; temporalAddress: string }

export interface TestSettings {
  /** They name no server and no model. */
  settings: Settings
  /** The servers to use, in place of the kit's own. */
  given?: TestServers
  /** Whether recorded models are asked for real. */
  record: boolean
  /** The developer's DATABASE_URL, to keep tools away from it. */
  ownDatabaseUrl?: string
  /** The process that lasts for the whole test run, where each test file has its own. */
  runnerPid: number
  underVitest: boolean
}

export function readTestSettings(source: NodeJS.ProcessEnv = process.env): TestSettings {
  const { BELAY_TEST_DATABASE_URL: databaseUrl, BELAY_TEST_TEMPORAL_ADDRESS: temporalAddress } = source
  if (!databaseUrl !== !temporalAddress)
    throw new SetupError('Set both BELAY_TEST_DATABASE_URL and BELAY_TEST_TEMPORAL_ADDRESS, or neither.')
  if (databaseUrl && !(/^postgres(ql)?:\/\//.test(databaseUrl) && URL.canParse(databaseUrl)))
    throw new SetupError(
      'BELAY_TEST_DATABASE_URL must be a Postgres URL, such as postgres://user:password@localhost/postgres.',
    )
  const kept = Object.entries(source).filter(([name]) => !OF_THE_DEVELOPER.test(name))
  const isChildOfRunner = source.NODE_TEST_CONTEXT !== undefined || process.send !== undefined
  return {
    settings: readSettings({ BELAY_LOG_LEVEL: 'error', ...Object.fromEntries(kept), BELAY_PORT: '0' }),
    given: databaseUrl && temporalAddress ? { databaseUrl, temporalAddress } : undefined,
    record: ['1', 'true'].includes(source.BELAY_RECORD ?? ''),
    ownDatabaseUrl: source.DATABASE_URL || undefined,
    runnerPid: isChildOfRunner ? process.ppid : process.pid,
    underVitest: source.VITEST !== undefined,
  }
}
