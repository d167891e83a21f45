import { z } from 'zod'
import { hasEnded, NodeView, Run, RunRequest, type RunStatus } from '../../core/contract/run.js'
import { jsonObject, pageOf } from '../../core/contract/values.js'
import { paginate } from '../../store/paging.js'
import { listNestedNodes } from '../../store/run-views.js'
import { readHeader } from '../../store/runs.js'
import { listTranscript, presentLine } from '../../store/transcripts.js'
import type { ApiContext, App } from '../context.js'
import {
  cursor,
  idempotencyHeader,
  idParams,
  limit,
  nodePath,
  replies,
  waitSeconds,
  whileConnected,
} from '../http/parameters.js'
import { showRun } from './show-run.js'
import { submitRun } from './submissions.js'

const tags = ['Runs']

function isAtRest({ status }: { status: RunStatus }): boolean {
  return hasEnded(status) || status === 'waiting'
}

export function runRoutes(app: App, context: ApiContext): void {
  const { database, watcher } = context

  app.post(
    '/v1/runs',
    {
      config: { access: ['submit'], scoped: true },
      schema: {
        tags,
        summary: 'Start a run',
        headers: idempotencyHeader,
        body: RunRequest,
        response: replies({ 202: Run }),
      },
    },
    async ({ caller, headers, body }, reply) => {
      const id = await submitRun(
        context,
        { caller, idempotencyKey: headers['idempotency-key'], traceparent: headers.traceparent },
        body,
      )
      return reply
        .status(202)
        .header('location', `/v1/runs/${id}`)
        .send(await showRun(context, id))
    },
  )

  const waiting = z.strictObject({
    wait: waitSeconds.describe('Seconds to hold the reply until the run has ended or is waiting.'),
  })
  app.get(
    '/v1/runs/:id',
    {
      config: { access: ['read', 'owner'] },
      schema: { tags, summary: 'Read a run', params: idParams, querystring: waiting, response: replies({ 200: Run }) },
    },
    async ({ params: { id }, query }, reply) => {
      if (query.wait === 0) return showRun(context, id)
      const connected = whileConnected(reply)
      const deadline = Date.now() + query.wait * 1000
      for (;;) {
        await watcher.until(id, isAtRest, deadline - Date.now(), connected)
        const run = await showRun(context, id)
        if (isAtRest(run) || Date.now() >= deadline || connected.aborted || watcher.closed) return run
      }
    },
  )

  const nested = z.strictObject({ under: nodePath.optional(), after: nodePath.optional(), limit: limit(200, 2000) })
  const nestedPage = pageOf(NodeView.extend({ path: z.string() }))
  app.get(
    '/v1/runs/:id/nodes',
    {
      config: { access: ['read', 'owner'] },
      schema: {
        tags,
        summary: 'List the nodes inside maps and subgraphs',
        params: idParams,
        querystring: nested,
        response: replies({ 200: nestedPage }),
      },
    },
    async ({ params: { id }, query }) => listNestedNodes(database, (await readHeader(database, id)).id, query),
  )

  const lines = z.strictObject({ node: nodePath, after: cursor, limit: limit(200, 1000) })
  app.get(
    '/v1/runs/:id/transcript',
    {
      config: { access: ['read', 'owner'] },
      schema: {
        tags,
        summary: "Read an agent's transcript",
        params: idParams,
        querystring: lines,
        response: replies({ 200: pageOf(jsonObject) }),
      },
    },
    async ({ params: { id }, query }) => {
      const found = await listTranscript(
        database,
        await readHeader(database, id),
        query.node,
        query.after ?? 0,
        query.limit + 1,
      )
      const { rows, next } = paginate(found, query.limit, (line) => line.seq)
      return { data: rows.map(presentLine), next }
    },
  )
}
