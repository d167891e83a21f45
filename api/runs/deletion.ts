// Deletes runs and files, on request and when they have outlived `retention`.

import { parseDuration } from '../../core/values/duration.js'
import { deleteRun, listExpiredRuns } from '../../store/deletion.js'
import { deleteFile } from '../../store/files.js'
import { RunNotFound, withRun } from '../../store/run-transaction.js'
import { eraseOldReasons } from '../../store/trigger-deliveries.js'
import { fileReaderOf } from '../access/roles.js'
import type { ApiContext, App } from '../context.js'
import { idParams, noContent } from '../http/parameters.js'
import { notFound, Problem } from '../http/problems.js'
import { undoingProblem } from './effects.js'

export function deletionRoutes(app: App, { database }: ApiContext): void {
  const config = { access: ['admin' as const], scoped: true }
  const schema = { params: idParams, response: noContent }
  app.delete(
    '/v1/runs/:id',
    { config, schema: { ...schema, tags: ['Runs'], summary: 'Delete an ended run and its content, for good' } },
    async ({ params }, reply) => {
      if (!(await deleteRun(database, params.id))) {
        const { aftermath } = await withRun(database, params.id, async ({ run }) => run)
        if (aftermath === null)
          throw new Problem(409, 'run_not_ended', 'Only a run that has ended can be deleted. Cancel it first.')
        if (aftermath !== 'resolve') throw undoingProblem()
        throw new Problem(
          409,
          'outcome_unknown',
          'It is not known what became of one of its effects. Decide its open approvals first.',
        )
      }
      return reply.status(204).send(undefined)
    },
  )

  app.delete(
    '/v1/files/:id',
    { config, schema: { ...schema, tags: ['Files'], summary: 'Delete a file, whichever runs refer to it' } },
    async ({ caller, params }, reply) => {
      if (!(await deleteFile(database, fileReaderOf(caller), params.id))) throw notFound('file', params.id)
      return reply.status(204).send(undefined)
    },
  )
}

const BATCH = 20
const REST_MS = 1000
const LONGEST_REST_MS = 60_000
/** A refused delivery has no run that could be deleted, so its words go even where runs are kept for ever. */
const LONGEST_REASON_MS = 30 * 24 * 60 * 60 * 1000

/** Also erases what old refusals quote of triggers' deliveries. Says how long to rest. */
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
