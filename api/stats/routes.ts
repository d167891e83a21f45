import { z } from 'zod'
import { GraphStats, StatsQuery } from '../../core/contract/stats.js'
import { label } from '../../core/contract/values.js'
import { dateOf } from '../../store/search/conditions.js'
import { readStats } from '../../store/stats/stats.js'
import type { ApiContext, App } from '../context.js'
import { replies } from '../http/parameters.js'
import type { Metrics } from './metrics.js'
import type { Summariser } from './summariser.js'

const tags = ['Stats']
const config = { access: ['read' as const] }

export function statsRoutes(
  app: App,
  { database, library }: ApiContext,
  summariser: Summariser,
  metrics: Metrics,
): void {
  const schema = {
    tags,
    summary: 'How often a graph succeeds, what that costs, and where it fails',
    params: z.object({ name: label }),
    querystring: StatsQuery,
    response: replies({ 200: GraphStats }),
  }
  app.get(
    '/v1/graphs/:name/stats',
    { config: { ...config, scoped: true }, schema },
    async ({ caller, params: { name }, query }) => {
      const { tenant, version, since, until } = query
      await library.find(name, version)
      await summariser.catchUp()
      return readStats(database, caller, { graph: name, tenant, version, since: dateOf(since), until: dateOf(until) })
    },
  )

  const metricsSchema = {
    tags,
    summary: 'Metrics for Prometheus',
    response: replies({ 200: { description: 'The metrics.', content: { 'text/plain': { schema: z.string() } } } }),
  }
  app.get('/metrics', { config, schema: metricsSchema }, async (_, reply) => {
    await summariser.catchUp()
    return reply.type(metrics.registry.contentType).send(await metrics.render(database))
  })
}
