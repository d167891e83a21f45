import type { FastifyReply } from 'fastify'
import { z } from 'zod'
import { GraphSummary, SavedGraph, textName } from '../../core/contract/graph.js'
import { label, printableText } from '../../core/contract/values.js'
import { actorOf } from '../../core/people/owner.js'
import type { Principal } from '../../core/people/principal.js'
import type { ApiContext, App } from '../context.js'
import { decodeText, readRawBodies } from '../http/bodies.js'
import { conditionHeaders, etagOf } from '../http/conditions.js'
import { dryRun, noContent, replies } from '../http/parameters.js'
import { forgetFile, restoreGraph, saveGraph, setArchived } from './changes.js'
import { readSummary } from './summaries.js'

const params = z.object({ name: label })
const tags = ['Graphs']
const config = { access: ['admin' as const] }
/** Twice the compiler's limit, so that its own message is the one that people get. */
const MAX_BODY_BYTES = 2 * 1024 * 1024

const byHand = z.strictObject({ via: z.enum(['api', 'console']).default('api').describe('For the history.') })
const uploading = dryRun.extend({
  via: z
    .enum(['api', 'console', 'file', 'typescript'])
    .default('api')
    .describe('With `file` or `typescript`, the graph is kept there, and a save that would undo an edit gets 409.'),
  path: printableText.max(1000).optional().describe('Of that file.'),
  force: z.stringbool().default(false).describe("Saves a file's text although it undoes an edit."),
})

function nameOf(caller: Principal): string {
  const { by, byName } = actorOf(caller)
  return byName || by
}

function tagged<Body extends { revision: number }>(reply: FastifyReply, body: Body): Body {
  reply.header('etag', etagOf(body.revision))
  return body
}

function uploadRoute(app: App, context: ApiContext): void {
  readRawBodies(app)
  const schema = {
    tags,
    summary: 'Save a graph',
    description: 'The body is the graph file, in YAML or JSON. Runs under way keep the version that they started with.',
    consumes: ['application/yaml', 'application/json'],
    params,
    headers: conditionHeaders,
    querystring: uploading,
    body: z.unknown().meta({ type: 'object', description: 'See /graph.schema.json.' }),
    response: replies({ 200: SavedGraph }),
  }
  app.put('/v1/graphs/:name', { schema, bodyLimit: MAX_BODY_BYTES, config }, async (request, reply) => {
    const { params, query, body, headers, caller } = request
    const source = Buffer.isBuffer(body) ? decodeText(body) : ''
    const change = { ...query, by: nameOf(caller), conditions: headers }
    return tagged(reply, await saveGraph(context, params.name, source, change))
  })
}

export function graphChangeRoutes(app: App, context: ApiContext): void {
  void app.register(async (scope) => uploadRoute(scope.withTypeProvider(), context))
  const change = { tags, params, headers: conditionHeaders, querystring: byHand }

  const restoring = {
    ...change,
    summary: "Make an earlier text of a graph live again, or its file's",
    body: z.strictObject({ from: textName }),
    response: replies({ 200: SavedGraph }),
  }
  app.post('/v1/graphs/:name/restore', { config, schema: restoring }, async (request, reply) => {
    const { params, query, body, headers, caller } = request
    const made = { ...query, by: nameOf(caller), conditions: headers }
    return tagged(reply, await restoreGraph(context, params.name, body.from, made))
  })

  for (const [verb, summary] of [
    ['archive', 'Take a graph out of use. Its runs and history stay'],
    ['unarchive', 'Bring an archived graph back'],
  ]) {
    const schema = { ...change, summary, response: replies({ 200: GraphSummary }) }
    app.post(`/v1/graphs/:name/${verb}`, { config, schema }, async ({ params, query, headers, caller }, reply) => {
      await setArchived(context, params.name, verb === 'archive', { ...query, by: nameOf(caller), conditions: headers })
      return tagged(reply, await readSummary(context, caller, params.name))
    })
  }

  const forgetting = { tags, params, summary: 'Say that a graph is no longer kept in a file', response: noContent }
  app.delete('/v1/graphs/:name/file', { config, schema: forgetting }, async ({ params }, reply) => {
    await forgetFile(context, params.name)
    return reply.status(204).send(undefined)
  })
}
