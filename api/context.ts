import type { Client } from '@temporalio/client'
import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify'
import type { ZodTypeProvider } from 'fastify-type-provider-zod'
import type { Logger } from 'pino'
import type { Settings } from '../config/settings.js'
import type { Config } from '../core/contract/config.js'
import type { Database } from '../store/database.js'
import type { Library } from './graphs/library.js'
import type { Indexer } from './runs/indexer.js'
import type { Watcher } from './runs/watcher.js'

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>

/** What routes, pollers and tasks are given. */
export interface ApiContext {
  settings: Settings
  config: Config
  database: Database
  temporal: Client
  library: Library
  watcher: Watcher
  indexer: Indexer
  log: Logger
  /** Takes the configured secrets out of a text. */
  hideSecrets(text: string): string
  /** Delivers the outbox now rather than at its next round. */
  deliver(): void
}
