// What the service says of itself, and of its caller.

import { z } from 'zod'
import { Identity } from '../../core/contract/identity.js'
import { messageOf } from '../../core/errors/thrown.js'
import { callerOf } from '../../core/people/principal.js'
import { readRevision } from '../../store/installation.js'
import type { ApiContext, App } from '../context.js'
import { replies } from '../http/parameters.js'

const tags = ['Service']
const config = { access: 'public' as const }
const PROBE_MS = 2000
const WORKFLOW_QUEUE = 1
/** A poll lasts a minute, and Temporal goes on listing a dead worker for five. */
const POLLED_WITHIN_SECONDS = 120

const Readiness = z.object({
  status: z.enum(['ready', 'unavailable']),
  down: z.array(z.string()),
  checks: z.record(z.string(), z.string()),
})

function probe(check: Promise<unknown>): Promise<string> {
  const late = new Promise<string>((resolve) =>
    setTimeout(resolve, PROBE_MS, `no answer within ${PROBE_MS} ms`).unref(),
  )
  return Promise.race([late, check.then(() => 'ok', messageOf)])
}

export function serviceRoutes(app: App, { database, temporal, settings }: ApiContext): void {
  const { namespace, taskQueue } = settings.temporal
  app.get('/healthz', { config, schema: { tags, summary: 'Whether the process is alive' } }, () => ({ status: 'ok' }))

  const schema = {
    tags,
    summary: 'Whether runs can make progress, and what is down if not',
    response: { 200: Readiness, 503: Readiness },
  }
  app.get('/readyz', { config, schema }, async (_, reply) => {
    const queue = temporal.withDeadline(Date.now() + PROBE_MS, () =>
      temporal.workflowService.describeTaskQueue({
        namespace,
        taskQueue: { name: taskQueue },
        taskQueueType: WORKFLOW_QUEUE,
      }),
    )
    const polled = queue.then(
      ({ pollers }) =>
        pollers.some(
          ({ lastAccessTime }) => Date.now() / 1000 - Number(lastAccessTime?.seconds) < POLLED_WITHIN_SECONDS,
        ) || Promise.reject(new Error(`no worker polls the task queue ${taskQueue}`)),
    )
    const [postgres, server, worker] = await Promise.all([probe(readRevision(database)), probe(queue), probe(polled)])
    const checks = { postgres, temporal: server, ...(server === 'ok' ? { worker } : {}) }
    const down = Object.entries(checks).flatMap(([name, state]) => (state === 'ok' ? [] : [name]))
    return down.length === 0
      ? { status: 'ready' as const, down, checks }
      : reply.status(503).send({ status: 'unavailable', down, checks })
  })

  app.get(
    '/v1/me',
    {
      config: { access: 'anyone', scoped: true, withoutRoles: true, forEndUsers: true },
      schema: { tags, summary: "The caller's name and roles", response: replies({ 200: Identity }) },
    },
    ({ caller }) => ({ ...callerOf(caller), displayName: caller.displayName, graphs: caller.graphs }),
  )
}
