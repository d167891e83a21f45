// Stats, evals, lessons, metrics and traces. All of it works from what runs have stored, and none of it is in their way.

import { readTraceSettings, type TraceSettings } from '../../config/trace-settings.js'
import type { ApiContext, App } from '../context.js'
import { Job } from '../jobs/job.js'
import { advanceEvals } from './eval-job.js'
import { evalRoutes } from './eval-routes.js'
import { lessonRoutes } from './lesson-routes.js'
import { Metrics } from './metrics.js'
import { proposeLessons } from './proposal-job.js'
import { statsRoutes } from './stats-routes.js'
import { Summariser } from './summariser.js'
import { traceSender } from './trace-job.js'

const BUSY_MS = 250
const IDLE_MS = 1000

/** What the routes and the jobs of one API share. */
type Shared = { metrics: Metrics; summariser: Summariser; evals: Job; tracing?: TraceSettings }
const shared = new WeakMap<ApiContext, Shared>()

function sharedBy(context: ApiContext): Shared {
  const known = shared.get(context)
  if (known !== undefined) return known
  const [metrics, tracing] = [new Metrics(), readTraceSettings(context.settings.env)]
  const summariser = new Summariser(context, metrics, tracing !== undefined)
  const made = {
    metrics,
    tracing,
    summariser,
    evals: new Job('running of evals', context.log, () => advanceEvals(context)),
  }
  shared.set(context, made)
  return made
}

/** For the root of the app, where a hook sees every route. */
export function timeRequests(app: App, context: ApiContext): void {
  const { metrics } = sharedBy(context)
  app.addHook('onResponse', async ({ method, routeOptions }, reply) =>
    metrics.timeRequest(method, routeOptions.url ?? 'unknown', reply.statusCode, reply.elapsedTime),
  )
}

export function insightRoutes(app: App, context: ApiContext): void {
  const { metrics, summariser, evals } = sharedBy(context)
  statsRoutes(app, context, summariser, metrics)
  evalRoutes(app, context, evals)
  lessonRoutes(app, context, summariser)
}

export function insightJobs(context: ApiContext): Job[] {
  const { log } = context
  const { summariser, evals, tracing } = sharedBy(context)
  return [
    evals,
    new Job('summarising of runs', log, async () => ((await summariser.catchUp()) > 0 ? BUSY_MS : IDLE_MS)),
    new Job('proposing of lessons', log, () => proposeLessons(context)),
    ...(tracing === undefined ? [] : [new Job('export of traces', log, traceSender(context, tracing))]),
  ]
}
