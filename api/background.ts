// Stats, evals, lessons, metrics and traces. All of it works from what runs have stored, and none of it is in their way.

import { readTraceSettings } from '../config/trace-settings.js'
import type { ApiContext, App } from './context.js'
import { evalRoutes } from './evals/routes.js'
import { advanceEvals } from './evals/runner.js'
import { proposeLessons } from './lessons/proposals.js'
import { lessonRoutes } from './lessons/routes.js'
import { Poller } from './poller.js'
import { Metrics } from './stats/metrics.js'
import { statsRoutes } from './stats/routes.js'
import { Summariser } from './stats/summariser.js'

const BUSY_MS = 250
const IDLE_MS = 1000

export interface Background {
  /** For the root of the app, where a hook sees every route. */
  timeRequests(app: App): void
  routes(app: App): void
  pollers: Poller[]
}

export function openBackground(context: ApiContext): Background {
  const { log, settings } = context
  const [metrics, tracing] = [new Metrics(), readTraceSettings(settings.env)]
  const summariser = new Summariser(context, metrics, tracing !== undefined)
  const evals = new Poller('running of evals', log, () => advanceEvals(context))
  return {
    timeRequests(app) {
      app.addHook('onResponse', async ({ method, routeOptions }, reply) =>
        metrics.timeRequest(method, routeOptions.url ?? 'unknown', reply.statusCode, reply.elapsedTime),
      )
    },
    routes(app) {
      statsRoutes(app, context, summariser, metrics)
      evalRoutes(app, context, evals)
      lessonRoutes(app, context, summariser)
    },
    pollers: [
      evals,
      new Poller('summarising of runs', log, async () => ((await summariser.catchUp()) > 0 ? BUSY_MS : IDLE_MS)),
      new Poller('proposing of lessons', log, () => proposeLessons(context)),
    ],
  }
}
