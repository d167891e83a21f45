import swagger from '@fastify/swagger'
import Fastify, { type FastifyBaseLogger, LogController } from 'fastify'
import { jsonSchemaTransform, jsonSchemaTransformObject, type ZodTypeProvider } from 'fastify-type-provider-zod'
import type { Sql } from '../store/database.js'
import { allowListedOrigins } from './access/cors.js'
import { guardRoutes } from './access/guard.js'
import { approvalRoutes } from './approvals/routes.js'
import type { Background } from './background.js'
import { callbackRoutes } from './callbacks/routes.js'
import { channelRoutes } from './channels/open.js'
import { agUiRoutes } from './chat/ag-ui/routes.js'
import { aiSdkRoutes } from './chat/ai-sdk/routes.js'
import { consoleRoutes } from './console/routes.js'
import type { ApiContext, App } from './context.js'
import { fileRoutes } from './files/routes.js'
import { drawingRoutes } from './graphs/drawings.js'
import { paletteRoutes } from './graphs/palette.js'
import { graphRoutes } from './graphs/routes.js'
import { readJsonBodies, validateWithZod } from './http/bodies.js'
import { limitCallers } from './http/limits.js'
import { failFastInOutage } from './http/outage.js'
import { notFound, sendProblem } from './http/problems.js'
import { mcpRoutes } from './mcp/routes.js'
import { modelCallRoutes } from './model-calls/routes.js'
import { ruleRoutes } from './rules/routes.js'
import { bulkRetryRoutes } from './runs/bulk-retry.js'
import { commandRoutes } from './runs/commands.js'
import { deletionRoutes } from './runs/deletion.js'
import { effectRoutes } from './runs/effects.js'
import { eventRoutes } from './runs/events.js'
import { runRoutes } from './runs/routes.js'
import { searchRoutes } from './runs/search.js'
import { scheduleRoutes } from './schedules/routes.js'
import { dependencyRoutes, serviceRoutes } from './service/routes.js'
import { signInRoutes } from './sign-in/routes.js'
import { OidcUsers } from './sign-in/users.js'
import { codecRoutes } from './temporal/codec.js'
import { tenantRoutes } from './tenants/routes.js'
import { threadRoutes } from './threads/routes.js'
import { triggerRoutes } from './triggers/routes.js'

/** For a client to finish sending. */
const REQUEST_TIMEOUT_MS = 300_000

const ROUTES = [
  graphRoutes,
  runRoutes,
  searchRoutes,
  commandRoutes,
  bulkRetryRoutes,
  eventRoutes,
  effectRoutes,
  modelCallRoutes,
  callbackRoutes,
  approvalRoutes,
  ruleRoutes,
  aiSdkRoutes,
  agUiRoutes,
  threadRoutes,
  channelRoutes,
  fileRoutes,
  scheduleRoutes,
  triggerRoutes,
  mcpRoutes,
  deletionRoutes,
  tenantRoutes,
  dependencyRoutes,
  serviceRoutes,
  codecRoutes,
  drawingRoutes,
  paletteRoutes,
  consoleRoutes,
]

/** `probe` is a connection to Postgres that nothing else uses. */
export async function buildApp(context: ApiContext, background: Background, probe: Sql): Promise<App> {
  const app = Fastify({
    loggerInstance: context.log as FastifyBaseLogger,
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: context.config.api.maxBodyBytes,
    trustProxy: context.config.api.trustProxy ?? false,
    requestTimeout: REQUEST_TIMEOUT_MS,
    // A request that arrives during shutdown on an open connection is served, and the connection then closed.
    return503OnClosing: false,
    routerOptions: { maxParamLength: 2000 },
    frameworkErrors: sendProblem,
  }).withTypeProvider<ZodTypeProvider>()

  app.setValidatorCompiler(validateWithZod)
  // Replies are typed by their schemas already. Parsing them again would cost time, and could drop users' fields.
  app.setSerializerCompiler(() => (data) => JSON.stringify(data))
  app.setErrorHandler(sendProblem)
  app.setNotFoundHandler((request, reply) =>
    sendProblem(notFound('route', `${request.method} ${request.url}`), request, reply),
  )
  readJsonBodies(app)
  // First, so that a page can read refusals too.
  await allowListedOrigins(app, context.config)
  failFastInOutage(app, probe)
  const users = context.config.oidc && new OidcUsers(context, context.config.oidc)
  guardRoutes(app, context, users)
  limitCallers(app, context.config)
  background.timeRequests(app)
  app.addHook('onSend', async (_, reply) => void reply.header('x-content-type-options', 'nosniff'))

  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Belay', version: '1', description: 'Durable AI-agent jobs on Temporal.' },
      components: { securitySchemes: { key: { type: 'http', scheme: 'bearer' } } },
      security: [{ key: [] }, {}],
    },
    transform: jsonSchemaTransform,
    transformObject: jsonSchemaTransformObject,
  })
  app.get('/openapi.json', { config: { access: 'public' }, schema: { hide: true } }, () => app.swagger())
  for (const routes of [...ROUTES, background.routes])
    await app.register(async (scope) => routes(scope.withTypeProvider(), context))
  await app.register(async (scope) => signInRoutes(scope.withTypeProvider(), context, users))
  return app
}
