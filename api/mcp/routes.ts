// Serves MCP over HTTP, behind the same guard as every other route.

import { CLIENT_CAPABILITIES_META_KEY, createMcpHandler, ProtocolErrorCode } from '@modelcontextprotocol/server'
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify'
import { z } from 'zod'
import { isFromListedOrigin, unlistedOrigin } from '../access/cors.js'
import type { ApiContext, App } from '../context.js'
import { whileConnected } from '../http/parameters.js'
import { problemOf, sendProblem } from '../http/problems.js'
import { serverFor } from './tools.js'

/** An empty `elicitation` means forms. */
const elicitation = z.union([z.strictObject({}), z.object({ form: z.object({}) })])
const WithForms = z.object({
  params: z.object({ _meta: z.object({ [CLIENT_CAPABILITIES_META_KEY]: z.object({ elicitation }) }) }),
})

/** A body that cannot be read has no id to answer to. */
function refuse(error: FastifyError, request: FastifyRequest, reply: FastifyReply): void {
  const problem = problemOf(error, request)
  const { status, message } = problem
  const isUnreadable = ['malformed_json', 'bad_encoding'].includes(problem.code)
  const code = isUnreadable ? ProtocolErrorCode.ParseError : ProtocolErrorCode.InvalidRequest
  if (status === 400 || status === 422)
    void reply.status(400).send({ jsonrpc: '2.0', id: null, error: { code, message } })
  else sendProblem(problem, request, reply)
}

/** The protocol asks for this, also of a request that has a key. */
function requireKnownOrigin({ config }: ApiContext, request: FastifyRequest): void {
  const { origin } = request.headers
  if (origin === undefined || origin.replace(/^https?:\/\//, '') === request.host) return
  if (!isFromListedOrigin(config, request)) throw unlistedOrigin()
}

function webRequestOf({ method, headers }: FastifyRequest, signal: AbortSignal): Request {
  const entries = Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)])
  return new Request('http://localhost/mcp', { method, headers: entries, signal })
}

export function mcpRoutes(app: App, context: ApiContext): void {
  app.setErrorHandler(refuse)
  app.route({
    method: ['POST', 'GET', 'DELETE'],
    url: '/mcp',
    config: { access: ['submit'], scoped: true },
    schema: { hide: true },
    async handler(request, reply) {
      requireKnownOrigin(context, request)
      const plans = (await context.library.served('mcp', request.caller)).map(({ plan }) => plan)
      const connected = whileConnected(reply)
      const hasForms = WithForms.safeParse(request.body).success
      const handler = createMcpHandler(
        ({ era }) => serverFor({ context, request, connected, showsForms: era === 'modern' && hasForms }, plans),
        { onerror: (err) => request.log.debug({ err }, 'An MCP request was refused') },
      )
      return reply.send(await handler.fetch(webRequestOf(request, connected), { parsedBody: request.body }))
    },
  })
}
