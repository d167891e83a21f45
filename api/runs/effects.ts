// What a run has done to the world, and undoing it.

import { z } from 'zod'
import { Effect } from '../../core/contract/effect.js'
import { Run } from '../../core/contract/run.js'
import { label, pageOf } from '../../core/contract/values.js'
import { type Actor, actorOf } from '../../core/people/owner.js'
import { effectView, listEffects } from '../../store/effects.js'
import { readState } from '../../store/run-state.js'
import { lockFamily, type RunTransaction, withRun } from '../../store/run-transaction.js'
import { readHeader, startAftermath } from '../../store/runs.js'
import { findDependentRun, isUndoing, listUndoable, markAllDue } from '../../store/undo.js'
import type { ApiContext, App } from '../context.js'
import { actOnce, requestKeyOf } from '../http/idempotency.js'
import { dryRun, idempotencyHeader, idParams, limit, replies } from '../http/parameters.js'
import { Problem } from '../http/problems.js'
import { showRun } from './show-run.js'

const tags = ['Runs']

export function undoingProblem(): Problem {
  return new Problem(
    409,
    'undoing',
    "The run's effects are being undone. Wait for that, and decide its open approvals.",
  )
}

function requireEnded({ ended }: RunTransaction): void {
  if (!ended) throw new Problem(409, 'run_not_ended', 'Only a run that has ended can be undone. Cancel it first.')
}

async function planUndo(transaction: RunTransaction): ReturnType<typeof listUndoable> {
  requireEnded(transaction)
  lockFamily(transaction)
  const effects = await listUndoable(transaction.sql, transaction.run.id)
  const dependent = await findDependentRun(
    transaction.sql,
    effects.map(({ key }) => key),
  )
  if (dependent !== undefined)
    throw new Problem(409, 'effect_in_use', `The unfinished run ${dependent} relies on these effects. Cancel it first.`)
  return effects
}

async function startUndo(transaction: RunTransaction, actor: Actor): Promise<void> {
  markAllDue(transaction)
  if (!isUndoing(transaction.run)) transaction.emit('run.undoing', null, actor)
  transaction.run.aftermath = 'undo'
  await startAftermath(transaction)
}

export function effectRoutes(app: App, context: ApiContext): void {
  const { database, library } = context
  const querystring = z.strictObject({ after: label.optional(), limit: limit(100, 500) })
  app.get(
    '/v1/runs/:id/effects',
    {
      config: { access: ['read', 'owner'] },
      schema: {
        tags,
        summary: "List a run's effects, oldest first",
        params: idParams,
        querystring,
        response: replies({ 200: pageOf(Effect) }),
      },
    },
    async ({ params: { id }, query }) => {
      const { format, program: programId } = await readHeader(database, id)
      // A run of format 1 gets its list when its state is first read.
      if (format === 1) await readState(database, (await library.pinned(programId)).program, id)
      return listEffects(database, id, query.after, query.limit)
    },
  )

  const response = replies({ 200: z.object({ data: z.array(Effect) }), 202: Run })
  app.post(
    '/v1/runs/:id/undo',
    {
      config: { access: ['submit'], alsoAccess: ['read', 'owner'] },
      schema: {
        tags,
        summary: 'Undo the effects that an ended run has made, the newest first',
        params: idParams,
        querystring: dryRun,
        headers: idempotencyHeader,
        response,
      },
    },
    async (request, reply) => {
      const {
        params: { id },
        query,
        caller,
      } = request
      if (query.dryRun) return { data: (await withRun(database, id, planUndo)).map(effectView) }
      await withRun(database, id, (transaction) =>
        actOnce(transaction.sql, requestKeyOf(request), 'run', async () => {
          if ((await planUndo(transaction)).length > 0) await startUndo(transaction, actorOf(caller))
          return id
        }),
      )
      context.deliver()
      return reply.status(202).send(await showRun(context, id))
    },
  )
}
