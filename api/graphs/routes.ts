import { z } from 'zod'
import { graphJsonSchema } from '../../core/compile/format.js'
import { toMermaid } from '../../core/compile/mermaid.js'
import { Graph, GraphDiff, GraphRevision, GraphSummary, textName } from '../../core/contract/graph.js'
import { label, pageOf } from '../../core/contract/values.js'
import { diffTexts } from '../../core/graphs/diff.js'
import { listRevisions, listStandings } from '../../store/graphs/revisions.js'
import { findVersions, listVersions } from '../../store/graphs/versions.js'
import { paginate } from '../../store/paging.js'
import { requireNoTenant } from '../access/confine.js'
import type { ApiContext, App } from '../context.js'
import { etagOf } from '../http/conditions.js'
import { cursor, limit, replies } from '../http/parameters.js'
import { graphChangeRoutes } from './change-routes.js'
import { requireText } from './changes.js'
import { requireStanding, summaryOf } from './summaries.js'

const params = z.object({ name: label })
const tags = ['Graphs']

function historyRoutes(app: App, { database }: ApiContext): void {
  const config = { access: ['read' as const, 'admin' as const], scoped: true }
  const listing = {
    tags,
    summary: 'List what has been done to a graph, newest first',
    params,
    querystring: z.strictObject({ after: cursor, limit: limit(50, 500) }),
    response: replies({ 200: pageOf(GraphRevision) }),
  }
  app.get('/v1/graphs/:name/revisions', { config, schema: listing }, async ({ caller, params, query }) => {
    requireNoTenant(caller)
    return listRevisions(database, (await requireStanding(database, params.name)).name, query)
  })

  const comparing = {
    tags,
    summary: "Compare two of a graph's texts",
    params,
    querystring: z.strictObject({ from: textName, to: textName.default('live') }),
    response: replies({ 200: GraphDiff }),
  }
  app.get('/v1/graphs/:name/diff', { config, schema: comparing }, async ({ caller, params, query: { from, to } }) => {
    requireNoTenant(caller)
    const standing = await requireStanding(database, params.name)
    const [before, after] = [await requireText(database, standing, from), await requireText(database, standing, to)]
    return { from, to, hunks: diffTexts(before.source, after.source) }
  })
}

export function graphRoutes(app: App, context: ApiContext): void {
  const { database, library } = context
  const config = { access: 'anyone' as const, scoped: true }
  graphChangeRoutes(app, context)
  historyRoutes(app, context)

  const listing = {
    tags,
    summary: 'List graphs',
    querystring: z.strictObject({
      archived: z.stringbool().default(false).describe('The archived ones, in place of the others.'),
      after: label.optional(),
      limit: limit(100, 500),
    }),
    response: replies({ 200: pageOf(GraphSummary) }),
  }
  app.get('/v1/graphs', { config, schema: listing }, async ({ caller, query }) => {
    const found = await listStandings(database, { ...query, limit: query.limit + 1, names: caller.graphs })
    const { rows, next } = paginate(found, query.limit, ({ name }) => name)
    const graphs = await findVersions(
      database,
      rows.map(({ name, live }) => ({ name, version: live.version })),
    )
    const data = rows.flatMap((row) =>
      graphs.filter(({ name }) => name === row.name).map((graph) => summaryOf(caller, row, graph)),
    )
    return { data, next }
  })

  const querystring = z.strictObject({ version: label.optional().describe('By default the live one.') })
  const reading = { tags, summary: 'Read a graph', params, querystring, response: replies({ 200: Graph }) }
  app.get('/v1/graphs/:name', { config, schema: reading }, async ({ caller, params: { name }, query }, reply) => {
    const standing = await requireStanding(database, name)
    const { version = standing.live.version } = query
    const [graph, versions] = await Promise.all([library.find(name, version), listVersions(database, name)])
    reply.header('etag', etagOf(standing.revision))
    return {
      ...summaryOf(caller, standing, graph),
      definition: graph.definition,
      // Read together with the revision, so that the two agree whatever is saved meanwhile.
      source: version === standing.live.version ? standing.source : graph.source,
      mermaid: toMermaid(graph.plan),
      versions: versions.map((each) => ({ version: each.version, createdAt: each.createdAt.toISOString() })),
    }
  })

  app.get(
    '/graph.schema.json',
    {
      config: { access: 'public' },
      schema: { tags, summary: 'The JSON Schema of graph files', response: replies({ 200: z.unknown() }) },
    },
    graphJsonSchema,
  )
}
