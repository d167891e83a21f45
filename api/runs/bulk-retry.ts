// Retries the failed runs that match a filter, a page at a time. Each run is retried in a transaction of its own.

import { BulkRetry, BulkRetryRequest, type SkipCause } from '../../core/contract/bulk-retry.js'
import { type Cursor, childrenOf, rootOf } from '../../core/engine/tree.js'
import { actorOf, ownersOf } from '../../core/people/owner.js'
import { ownershipOf, type Principal } from '../../core/people/principal.js'
import {
  type FailedRun,
  findRejectedNodes,
  listFailedRuns,
  readClock,
  wasUndoneOnRequest,
} from '../../store/failed-runs.js'
import { readState } from '../../store/run-state.js'
import { RunNotFound, withRun } from '../../store/run-transaction.js'
import { queueStart, reopenRun } from '../../store/runs.js'
import { needsIndex } from '../../store/search/conditions.js'
import { isUndoing } from '../../store/undo.js'
import { requireGraph } from '../access/confine.js'
import { hasOneOf } from '../access/roles.js'
import type { ApiContext, App } from '../context.js'
import { dryRun, replies } from '../http/parameters.js'
import { invalid, Problem } from '../http/problems.js'
import { requireFunds } from '../tenants/limits.js'
import { undoingProblem } from './effects.js'

const USUAL_LIMIT = 100
/** How many failed runs one request looks at, whether or not their errors match. */
const MOST_EXAMINED = 2000

type Order = { caller: Principal; request: BulkRetryRequest; dryRun: boolean }
type Skip = { cause: SkipCause; message: string }

const CHANGED: Skip = { cause: 'changed', message: 'It has just been retried or deleted.' }
const REJECTED: Skip = { cause: 'rejected', message: 'A person rejected it, and a retry would ask again.' }
const UNDONE: Skip = { cause: 'undone', message: 'A person had its effects undone, and a retry would make them again.' }

function requireFilter({ graph, group, code, reason, failedAfter }: BulkRetryRequest): void {
  if ((graph ?? group ?? code ?? reason ?? failedAfter) !== undefined) return
  const message = 'Say which runs to retry, with at least one of graph, group, code, reason and failedAfter'
  throw invalid('invalid_request', [{ path: '', message }])
}

/** It has to be given and to have passed. Otherwise a repeat of the request would find the runs that failed again. */
function cutOffOf({ request, dryRun }: Order, now: Date): Date {
  const refuse = (path: string, message: string): Problem => invalid('invalid_request', [{ path, message }])
  const present = `It is now ${now.toISOString()}`
  if (request.failedBefore === undefined && !dryRun)
    throw refuse('failedBefore', `Required, so that sending this twice retries no run twice. ${present}`)
  const cutOff = new Date(request.failedBefore ?? now)
  if (cutOff > now) throw refuse('failedBefore', `Must not be in the future. ${present}`)
  if (request.failedAfter !== undefined && new Date(request.failedAfter) > cutOff)
    throw refuse('failedAfter', `Must not be later than ${cutOff.toISOString()}`)
  return cutOff
}

/** The steps that a retry runs again. An agent has been told of the graphs that failed it. */
function failedSteps(cursor: Cursor): Cursor[] {
  const inside = cursor.step.type === 'agent' ? [] : childrenOf(cursor, ({ phase }) => phase === 'failed')
  return [cursor, ...inside.flatMap(failedSteps)]
}

/**
 * Whether a retry would ask again someone who has said no. The run's error does not always tell: an escalation keeps
 * the code of its cause, and another branch may have failed first.
 */
export async function wasRejected(
  { database, library }: ApiContext,
  run: Pick<FailedRun, 'id' | 'program' | 'error'>,
): Promise<boolean> {
  if (run.error.code === 'rejected') return true
  const rejected = await findRejectedNodes(database, run.id)
  if (rejected.length === 0) return false
  const { program } = await library.pinned(run.program)
  const { root } = await readState(database, program, run.id)
  return failedSteps(rootOf(program, root)).some(({ key }) => rejected.includes(key))
}

/** Says why, if the run is not retried. */
async function retryOne(
  context: ApiContext,
  { caller, request, dryRun }: Order,
  run: FailedRun,
): Promise<Skip | undefined> {
  try {
    if (!request.overrule && (await wasRejected(context, run))) return REJECTED
    await requireFunds(context, run.tenant)
    return await withRun(context.database, run.id, async (transaction): Promise<Skip | undefined> => {
      if (transaction.status !== 'failed' || transaction.run.attempt !== run.attempt) return CHANGED
      if (isUndoing(transaction.run)) return { cause: 'undoing', message: undoingProblem().message }
      if (!request.overrule && (await wasUndoneOnRequest(transaction.sql, run.id))) return UNDONE
      if (dryRun) return undefined
      reopenRun(transaction, actorOf(caller), 'retry')
      await queueStart(transaction)
      return undefined
    })
  } catch (error) {
    if (error instanceof RunNotFound) return CHANGED
    if (error instanceof Problem && error.code === 'spending_limit')
      return { cause: error.code, message: error.message }
    throw error
  }
}

async function retryPage(context: ApiContext, order: Order): Promise<BulkRetry> {
  const { caller, request } = order
  const { code, reason, failedAfter, after, limit = USUAL_LIMIT, ...filter } = request
  requireFilter(request)
  if (filter.graph !== undefined) requireGraph(caller, filter.graph)
  const failedBefore = cutOffOf(order, await readClock(context.database))
  if (needsIndex(filter) && !(await context.indexer.catchUp()))
    throw new Problem(503, 'unavailable', 'Runs are still being indexed, so some would be missed. Try again shortly.')
  const examined = await listFailedRuns(context.database, caller, {
    ...filter,
    // As for a single retry: without `read`, only one's own runs.
    owners: hasOneOf(caller, ['read']) ? undefined : ownersOf(ownershipOf(caller)),
    failedAfter: failedAfter === undefined ? undefined : new Date(failedAfter),
    failedBefore,
    after: after === undefined ? undefined : Number(after),
    limit: MOST_EXAMINED,
  })
  const matching = examined.filter(
    ({ error }) => (code === undefined || error.code === code) && (reason === undefined || error.reason === reason),
  )
  const last = matching.length > limit ? matching[limit - 1] : examined[MOST_EXAMINED - 1]
  const page: BulkRetry = {
    failedBefore: failedBefore.toISOString(),
    retried: [],
    skipped: [],
    next: last === undefined ? null : String(last.seq),
  }
  for (const run of matching.slice(0, limit)) {
    const match = { id: run.id, graph: run.graph, code: run.error.code, failedAt: run.failedAt.toISOString() }
    const skip = await retryOne(context, order, run)
    if (skip === undefined) page.retried.push(match)
    else page.skipped.push({ ...match, ...skip })
  }
  return page
}

export function bulkRetryRoutes(app: App, context: ApiContext): void {
  app.post(
    '/v1/runs/retry',
    {
      config: { access: ['submit'], scoped: true },
      schema: {
        tags: ['Runs'],
        summary: 'Retry the failed runs that match a filter',
        querystring: dryRun,
        body: BulkRetryRequest,
        response: replies({ 200: BulkRetry }),
      },
    },
    async ({ caller, body, query }) => {
      const page = await retryPage(context, { caller, request: body, dryRun: query.dryRun })
      if (!query.dryRun) context.deliver()
      return page
    },
  )
}
