// What the service says of itself, of its caller, and of what its unfinished runs depend on.

import { z } from 'zod'
import { functionsCalledBy } from '../../core/compile/functions.js'
import { usesOf } from '../../core/compile/uses.js'
import { Dependencies, MOST_RUN_IDS, type RunGroup } from '../../core/contract/dependencies.js'
import { Identity } from '../../core/contract/identity.js'
import { messageOf } from '../../core/errors/thrown.js'
import { callerOf } from '../../core/people/principal.js'
import { readCatalogue, readLibraryVersion } from '../../store/installation.js'
import { listProgramsInUse } from '../../store/programs.js'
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
  const alive = {
    tags,
    summary: 'Whether the process is alive',
    response: replies({ 200: z.object({ status: z.literal('ok') }) }),
  }
  app.get('/healthz', { config, schema: alive }, () => ({ status: 'ok' as const }))

  const schema = {
    tags,
    summary: 'Whether runs can make progress, and what is down if not',
    response: replies({ 200: Readiness, 503: Readiness }),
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
    const [postgres, server, worker] = await Promise.all([
      probe(readLibraryVersion(database)),
      probe(queue),
      probe(polled),
    ])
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

export function dependencyRoutes(app: App, { database, library }: ApiContext): void {
  const schema = {
    tags,
    summary: 'The tools and models that unfinished runs may still call',
    response: replies({ 200: Dependencies }),
  }
  app.get('/v1/dependencies', { config: { access: ['admin'] }, schema }, async () => {
    const groups: RunGroup[] = []
    for (const { id, runs, runIds } of await listProgramsInUse(database, MOST_RUN_IDS)) {
      const { program, version } = await library.pinned(id)
      const tools = Object.values(program.tools).map(({ name, risk, input }) => ({ name, risk, input }))
      const models = [...new Set(Object.values(program.graphs).flatMap((plan) => usesOf(plan).models))]
      const functions = Object.values(program.graphs).flatMap(functionsCalledBy)
      groups.push({
        graph: program.root,
        version,
        runs,
        runIds,
        tools,
        models,
        ...(functions.length > 0 && { functions }),
      })
    }
    return { groups, policies: (await readCatalogue(database))?.policies ?? [] }
  })
}
