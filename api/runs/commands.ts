// What can be done to a run. Each command is stored, with its outbox entry, before it is answered.

import type { FastifyContextConfig, FastifyRequest } from 'fastify'
import { z } from 'zod'
import { stepsIn } from '../../core/compile/uses.js'
import { Forecast, ForkRequest, RetryRequest, Run } from '../../core/contract/run.js'
import { anyJson, label } from '../../core/contract/values.js'
import { forecast } from '../../core/forks/forecast.js'
import { standingNodes } from '../../core/forks/inherit.js'
import { actorOf } from '../../core/people/owner.js'
import { digest } from '../../core/values/digest.js'
import { referencesIn } from '../../core/values/file-references.js'
import { postEvent, postMessage, type Sender } from '../../store/run-inbox.js'
import { type RunTransaction, withRun } from '../../store/run-transaction.js'
import { cancelRun, queueStart, readContent, readHeader, reopenRun, setPaused } from '../../store/runs.js'
import { isUndoing } from '../../store/undo.js'
import { giveToRun } from '../approvals/files.js'
import type { ApiContext, App } from '../context.js'
import { actOnce, idempotencyOf, requestKeyOf } from '../http/idempotency.js'
import { dryRun, idempotencyHeader, idParams, nodePath, replies } from '../http/parameters.js'
import { invalid, Problem } from '../http/problems.js'
import { budgetFor, requireFunds } from '../tenants/limits.js'
import { undoingProblem } from './effects.js'
import { forecastFork, forkRun, readWhatStands } from './forks.js'
import { showRun } from './show-run.js'

const tags = ['Runs']
const config: FastifyContextConfig = { access: ['submit'], alsoAccess: ['read', 'owner'] }

function requireUnfinished({ ended, status }: RunTransaction): void {
  if (ended) throw new Problem(409, 'run_ended', `The run has already ended: it is ${status}.`)
}

function requireFailed({ status, run }: RunTransaction): void {
  if (status === 'failed' && isUndoing(run)) throw undoingProblem()
  if (status !== 'failed')
    throw new Problem(409, 'not_failed', `Only a failed run can be retried, and this one is ${status}.`)
}

/** Format 1 kept the Idempotency-Key of a signal or a message only in its event's id. */
function senderOf({ caller, url, headers }: FastifyRequest): Sender {
  const key = headers['idempotency-key']
  return { actor: actorOf(caller), id: key && digest('sent', idempotencyOf(caller, String(key)).scope, url, key) }
}

export function commandRoutes(app: App, context: ApiContext): void {
  const { database, library } = context
  const command = async (id: string, work: (transaction: RunTransaction) => unknown): Promise<Run> => {
    await withRun(database, id, async (transaction) => work(transaction))
    context.deliver()
    return showRun(context, id)
  }
  const plain = (summary: string) => ({
    config,
    schema: { tags, summary, params: idParams, response: replies({ 200: Run }) },
  })

  app.post('/v1/runs/:id/cancel', plain('Cancel a run, its calls in flight and its open gates'), ({ params, caller }) =>
    command(params.id, async (transaction) => {
      if (transaction.status === 'cancelled') return
      requireUnfinished(transaction)
      await cancelRun(transaction, actorOf(caller))
    }),
  )

  for (const [name, summary] of [
    ['pause', 'Pause a run: calls in flight finish, and no more start'],
    ['resume', 'Resume a paused run'],
  ] as const) {
    app.post(`/v1/runs/:id/${name}`, plain(summary), ({ params, caller }) =>
      command(params.id, (transaction) => {
        requireUnfinished(transaction)
        setPaused(transaction, name === 'pause', actorOf(caller))
      }),
    )
  }

  const response = replies({ 200: Forecast, 202: Run })
  app.post(
    '/v1/runs/:id/retry',
    {
      config,
      schema: {
        tags,
        summary: 'Go on with a failed run from what failed',
        params: idParams,
        querystring: dryRun,
        headers: idempotencyHeader,
        body: RetryRequest.nullish(),
        response,
      },
    },
    async (request, reply) => {
      const {
        params: { id },
        query,
        body,
        caller,
      } = request
      if (query.dryRun) {
        const { plan, program } = await library.pinned((await readHeader(database, id)).program)
        await withRun(database, id, async (transaction) => requireFailed(transaction))
        const { state } = await readWhatStands(database, program, id)
        return forecast(plan, standingNodes(state))
      }
      const [{ graph, tenant }, { budget }] = await Promise.all([readHeader(database, id), readContent(database, id)])
      const allowed = body?.budget && (await budgetFor(context, caller, graph, budget, body.budget))
      await requireFunds(context, tenant)
      const run = await command(id, (transaction) =>
        actOnce(transaction.sql, requestKeyOf(request), 'run', async () => {
          requireFailed(transaction)
          transaction.run.budget = allowed ?? transaction.run.budget
          reopenRun(transaction, actorOf(caller), 'retry')
          await queueStart(transaction)
          return id
        }),
      )
      return reply.status(202).send(run)
    },
  )

  const fork = {
    tags,
    summary: 'Start a new run that reuses what lies upstream of a node',
    params: idParams,
    headers: idempotencyHeader,
  }
  app.post(
    '/v1/runs/:id/fork',
    { config, schema: { ...fork, querystring: dryRun, body: ForkRequest, response } },
    async (request, reply) => {
      const { params, query, body, caller, headers } = request
      if (query.dryRun) return forecastFork(context, caller, params.id, body)
      const id = await forkRun(
        context,
        { caller, idempotencyKey: headers['idempotency-key'], traceparent: headers.traceparent },
        params.id,
        body,
      )
      return reply
        .status(202)
        .header('location', `/v1/runs/${id}`)
        .send(await showRun(context, id))
    },
  )

  const sendOnce = (request: FastifyRequest, id: string, send: (transaction: RunTransaction) => Promise<void>) =>
    command(id, (transaction) =>
      actOnce(transaction.sql, requestKeyOf(request), 'run', async () => {
        requireUnfinished(transaction)
        await send(transaction)
        return id
      }),
    )
  const sending = { tags, headers: idempotencyHeader, response: replies({ 202: Run }) }
  const signal = {
    ...sending,
    summary: "Send an event to a wait node. The body is the event's data",
    body: anyJson.optional(),
  }
  app.post(
    '/v1/runs/:id/signals/:name',
    { config, schema: { ...signal, params: idParams.extend({ name: label }) } },
    async (request, reply) => {
      const run = await sendOnce(request, request.params.id, (transaction) => {
        const data = request.body ?? null
        giveToRun(
          transaction,
          request.caller,
          referencesIn(data).map(({ id }) => id),
        )
        return postEvent(transaction, request.params.name, data, senderOf(request))
      })
      return reply.status(202).send(run)
    },
  )

  const body = z.strictObject({
    text: z.string().min(1),
    node: nodePath.optional().describe('By default, whichever agent next takes a turn.'),
  })
  const message = { ...sending, summary: 'Steer an agent at its next turn', params: idParams, body }
  app.post('/v1/runs/:id/messages', { config, schema: message }, async (request, reply) => {
    const { text, node } = request.body
    const { plan, program } = await library.pinned((await readHeader(database, request.params.id)).program)
    const addressed = plan.nodes.find(({ id }) => id === node?.split(/[.[]/)[0])
    const candidates =
      node === undefined ? Object.values(program.graphs).flatMap((each) => each.nodes) : addressed ? [addressed] : []
    if (
      !candidates
        .flatMap((each) => stepsIn(each, []))
        .some(({ step }) => step.type === 'agent' || (node && step.type === 'graph'))
    ) {
      throw invalid('invalid_request', [
        { path: 'node', message: `${plan.name} has no agent${node === undefined ? '' : ` at ${node}`}` },
      ])
    }
    const run = await sendOnce(request, request.params.id, (transaction) =>
      postMessage(transaction, text, node, senderOf(request)),
    )
    return reply.status(202).send(run)
  })
}
