import { setTimeout as delay } from 'node:timers/promises'
import type { FastifyReply, FastifyRequest } from 'fastify'
import { z } from 'zod'
import {
  Eval,
  EvalCase,
  EvalComparison,
  EvalRequest,
  EvalSummary,
  RerunRequest,
  Trial,
} from '../../core/contract/eval.js'
import { label, pageOf } from '../../core/contract/values.js'
import { type CaseTally, compareCases } from '../../core/evals/comparison.js'
import { consistency, passK, ratio, wilson } from '../../core/evals/estimates.js'
import { actorOf } from '../../core/people/owner.js'
import { evalHasEnded, findEval, listEvals, listTrials, type StoredEval } from '../../store/evals/evals.js'
import { requireOperator, requireVisible } from '../access/confine.js'
import type { ApiContext, App } from '../context.js'
import { requestKeyOf } from '../http/idempotency.js'
import { cursor, idempotencyHeader, idParams, limit, replies, waitSeconds, whileConnected } from '../http/parameters.js'
import { notFound } from '../http/problems.js'
import type { Poller } from '../poller.js'
import { caseOfRun } from './past-case.js'
import { cancelEval } from './runner.js'
import { requestAgain, submitEval } from './submission.js'

const tags = ['Evals']
const reading = { access: ['read' as const, 'admin' as const], scoped: true }
/** An eval answers its own gates and may leave checks and rules out, which is as much as changing the graph. */
const running = { access: ['admin' as const] }
const POLL_MS = 100

function finishedCases({ tallies, terms }: StoredEval): CaseTally[] {
  return tallies.filter(({ finished }) => finished === terms.trials)
}

function costPerSuccess({ summary }: StoredEval): number | null {
  return ratio(summary.usage.costUsd, summary.progress.passed)
}

function reportOf(stored: StoredEval): Eval {
  const { checks, rules = true, rulesKept = [], lessons, stubbed } = stored.terms
  const cases = finishedCases(stored)
  const rates = passK(cases)
  return {
    ...stored.summary,
    passK: rates,
    passKIntervals: rates.map((rate) => wilson(rate, cases.length)),
    consistency: consistency(cases),
    costPerSuccessUsd: costPerSuccess(stored),
    cases: stored.tallies.map(({ identity, ...tally }) => tally),
    checks,
    rules,
    rulesKept,
    lessons,
    stubbed,
  }
}

export function evalRoutes(app: App, context: ApiContext, poller: Poller): void {
  const { database, watcher } = context
  const find = async (id: string): Promise<StoredEval> => {
    const found = await findEval(database, id)
    if (found === undefined) throw notFound('eval', id)
    return found
  }

  const start = async (request: FastifyRequest, reply: FastifyReply, wanted: EvalRequest): Promise<Eval> => {
    const id = await submitEval(context, request.caller, wanted, requestKeyOf(request))
    poller.kick()
    reply.status(202).header('location', `/v1/evals/${id}`)
    return reportOf(await find(id))
  }
  const starting = {
    tags,
    summary: 'Start an eval',
    headers: idempotencyHeader,
    body: EvalRequest,
    response: replies({ 202: Eval }),
  }
  app.post('/v1/evals', { config: running, schema: starting }, (request, reply) => start(request, reply, request.body))

  const summary = 'Start an eval with the cases and settings of an earlier one'
  const rerunning = { ...starting, summary, params: idParams, body: RerunRequest.nullish() }
  app.post('/v1/evals/:id/rerun', { config: running, schema: rerunning }, async (request, reply) => {
    requireOperator(request.caller)
    return start(request, reply, await requestAgain(database, await find(request.params.id), request.body ?? {}))
  })

  const listing = {
    tags,
    summary: 'List evals, newest first',
    querystring: z.strictObject({ graph: label.optional(), after: cursor, limit: limit(50, 200) }),
    response: replies({ 200: pageOf(EvalSummary) }),
  }
  app.get('/v1/evals', { config: reading, schema: listing }, ({ caller, query }) => listEvals(database, caller, query))

  const one = { tags, params: idParams, response: replies({ 200: Eval }) }
  const querystring = z.strictObject({
    wait: waitSeconds.describe('Seconds to hold the reply until the eval has ended.'),
  })
  app.get(
    '/v1/evals/:id',
    { config: reading, schema: { ...one, summary: 'Read an eval', querystring } },
    async ({ params: { id }, query }, reply) => {
      const [connected, deadline] = [whileConnected(reply), Date.now() + query.wait * 1000]
      const mayWait = (): boolean => Date.now() < deadline && !connected.aborted && !watcher.closed
      while (mayWait() && (await evalHasEnded(database, id)) === false) await delay(POLL_MS)
      return reportOf(await find(id))
    },
  )

  app.post(
    '/v1/evals/:id/cancel',
    { config: running, schema: { ...one, summary: 'Cancel an eval and its trials' } },
    async ({ params: { id }, caller }) => {
      await cancelEval(context, id, actorOf(caller))
      return reportOf(await find(id))
    },
  )

  const trials = {
    tags,
    summary: "List an eval's trials",
    params: idParams,
    querystring: z.strictObject({ after: cursor, limit: limit(200, 1000) }),
    response: replies({ 200: pageOf(Trial) }),
  }
  app.get('/v1/evals/:id/trials', { config: reading, schema: trials }, async ({ params: { id }, query }) => {
    if ((await evalHasEnded(database, id)) === undefined) throw notFound('eval', id)
    return listTrials(database, id, query.after ?? 0, query.limit)
  })

  const comparing = {
    tags,
    summary: 'Compare an eval with another, case by case',
    params: idParams.extend({ baseline: label }),
    response: replies({ 200: EvalComparison }),
  }
  app.get('/v1/evals/:id/compare/:baseline', { config: reading, schema: comparing }, async ({ caller, params }) => {
    await requireVisible(database, caller, 'eval', params.baseline)
    const [ours, baseline] = await Promise.all([find(params.id), find(params.baseline)])
    return {
      eval: params.id,
      baseline: params.baseline,
      ...compareCases(finishedCases(ours), finishedCases(baseline)),
      costPerSuccessUsd: { eval: costPerSuccess(ours), baseline: costPerSuccess(baseline) },
    }
  })

  const asCase = { tags, summary: 'Make a case of a run', params: idParams, response: replies({ 200: EvalCase }) }
  app.get('/v1/runs/:id/case', { config: { access: ['read', 'owner'] }, schema: asCase }, ({ params }) =>
    caseOfRun(context, params.id),
  )
}
