// Deletes what has outlived `retention`: runs, and what refusals quote of triggers' deliveries.

import { parseDuration } from '../../core/values/duration.js'
import { deleteRun, listExpiredRuns } from '../../store/deletion.js'
import { RunNotFound } from '../../store/run-transaction.js'
import { eraseOldReasons } from '../../store/trigger-deliveries.js'
import type { ApiContext } from '../context.js'

const BATCH = 20
const REST_MS = 1000
const LONGEST_REST_MS = 60_000
/** A refused delivery has no run that could be deleted, so its words go even where runs are kept for ever. */
const LONGEST_REASON_MS = 30 * 24 * 60 * 60 * 1000

export async function expireRuns({ config, database }: ApiContext): Promise<number> {
  const ageMs = parseDuration(config.retention)
  await eraseOldReasons(database, Math.min(ageMs ?? LONGEST_REASON_MS, LONGEST_REASON_MS))
  if (ageMs === undefined) return LONGEST_REST_MS
  const ids = await listExpiredRuns(database, ageMs, BATCH)
  for (const id of ids) {
    await deleteRun(database, id, ageMs).catch((error: unknown) => {
      if (!(error instanceof RunNotFound)) throw error
    })
  }
  return ids.length === BATCH ? 0 : Math.min(Math.max(ageMs, REST_MS), LONGEST_REST_MS)
}
