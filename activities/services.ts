import type { Logger } from 'pino'
import type { Config } from '../core/contract/config.js'
import type { Harness } from '../harness/harness.js'
import type { Database } from '../store/database.js'
import type { CallbackUrls } from './callback-urls.js'
import type { Leases } from './leases.js'
import type { Inviter } from './lines/inviter.js'
import type { DeltaWriter } from './model/delta-writer.js'
import type { PinnedRuns } from './pinned-runs.js'
import type { Quarantine } from './workers/quarantine.js'
import type { Roster } from './workers/roster.js'

/** What a worker gives its activities. */
export interface Services {
  callbackUrls: CallbackUrls
  config: Config
  database: Database
  deltas: DeltaWriter
  harness: Harness
  leases: Leases
  pinned: PinnedRuns
  inviter: Inviter
  log: Logger
  quarantine: Quarantine
  roster: Roster
}
