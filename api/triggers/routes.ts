import type { FastifyRequest } from 'fastify'
import { z } from 'zod'
import {
  DELIVERY_STATUSES,
  Delivery,
  DeliveryReceipt,
  Trigger,
  type TriggerConfig,
} from '../../core/contract/trigger.js'
import { label, pageOf } from '../../core/contract/values.js'
import { own } from '../../core/values/json.js'
import { listDeliveries } from '../../store/trigger-deliveries.js'
import type { ApiContext, App } from '../context.js'
import { readRawBodies } from '../http/bodies.js'
import { cursor, limit, replies } from '../http/parameters.js'
import { notFound, problemOf, sendProblem } from '../http/problems.js'
import { receive } from './receive.js'
import { verify } from './schemes.js'
import { UnsignedRequests } from './unsigned.js'

const tags = ['Triggers']
const params = z.object({ name: label })

function triggerNamed({ config }: ApiContext, name: string): TriggerConfig {
  const trigger = own(config.triggers, name)
  if (trigger === undefined) throw notFound('trigger', name)
  return trigger
}

function deliveryRoute(app: App, context: ApiContext): void {
  const unsigned = new UnsignedRequests(context.database)
  const signed = new WeakSet<FastifyRequest>()
  readRawBodies(app)
  // Here rather than in the handler, which a body that is too large never reaches.
  app.setErrorHandler(async (error: Error, request, reply) => {
    const { name } = request.params as { name: string }
    const problem = problemOf(error, request)
    if (problem.status < 500 && !signed.has(request) && own(context.config.triggers, name) !== undefined)
      await unsigned.count(name, problem).catch((err: unknown) => request.log.warn({ err }, 'A refusal was not stored'))
    sendProblem(problem, request, reply)
    return reply
  })

  const schema = {
    tags,
    summary: 'Deliver a signed webhook. It needs no key',
    params,
    security: [],
    response: replies({ 200: DeliveryReceipt, 202: DeliveryReceipt }),
  }
  app.post('/v1/triggers/:name', { config: { access: 'proves itself' }, schema }, async (request, reply) => {
    const {
      params: { name },
      headers,
      body,
    } = request
    const trigger = triggerNamed(context, name)
    const arrival = { headers, bytes: Buffer.isBuffer(body) ? body : Buffer.alloc(0) }
    const verified = verify(trigger, arrival)
    signed.add(request)
    const receipt = await receive(context, { name, trigger, ...arrival, ...verified })
    return reply.status(receipt.status === 'started' ? 202 : 200).send(receipt)
  })
}

export function triggerRoutes(app: App, context: ApiContext): void {
  const { database } = context
  void app.register(async (scope) => deliveryRoute(scope.withTypeProvider(), context))

  const config = { access: ['read' as const, 'admin' as const] }
  const all = { tags, summary: "List the config's triggers", response: replies({ 200: pageOf(Trigger) }) }
  app.get('/v1/triggers', { config, schema: all }, async () => {
    const data: Trigger[] = []
    for (const [name, { graph, scheme = 'standard' }] of Object.entries(context.config.triggers)) {
      const [latest = null] = (await listDeliveries(database, name, { limit: 1 })).data
      data.push({ name, graph, scheme, latest })
    }
    return { data, next: null }
  })

  const schema = {
    tags,
    summary: "List a trigger's deliveries and refusals, the latest to arrive first",
    params,
    querystring: z.strictObject({ status: z.enum(DELIVERY_STATUSES).optional(), after: cursor, limit: limit(50, 500) }),
    response: replies({ 200: pageOf(Delivery) }),
  }
  app.get('/v1/triggers/:name/deliveries', { config, schema }, ({ params: { name }, query }) => {
    triggerNamed(context, name)
    return listDeliveries(database, name, query)
  })
}
