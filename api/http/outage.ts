// A Postgres that is frozen or cut off refuses nothing: it only stays silent. Requests must not wait for it.

import type { FastifyInstance, FastifyReply } from 'fastify'
import { ping, type Sql } from '../../store/database.js'
import { databaseUnavailable, sendProblem } from './problems.js'

const TICK_MS = 100
const PROBE_EVERY_TICKS = 10
/** Counted in ticks, so that time in which this process itself stood still is not held against Postgres. */
const SILENT_AFTER_TICKS = 30

/** Answers 503 from when `probe`, a connection of its own, goes unanswered until it is answered again. */
export function failFastInOutage(app: FastifyInstance, probe: Sql): void {
  const unanswered = new Set<FastifyReply>()
  let silent = false
  let asking = false
  let ticks = 0

  const ask = async (): Promise<void> => {
    asking = true
    ticks = 0
    const answered = await ping(probe)
    if (answered) silent = false
    asking = false
  }
  const tick = (): void => {
    ticks += 1
    if (!asking && ticks >= PROBE_EVERY_TICKS) void ask()
    if (!asking || ticks < SILENT_AFTER_TICKS) return
    if (!silent) app.log.warn('Postgres does not answer')
    silent = true
    for (const reply of unanswered) sendProblem(databaseUnavailable(), reply.request, reply)
    unanswered.clear()
  }
  const timer = setInterval(tick, TICK_MS).unref()
  app.addHook('onClose', async () => clearInterval(timer))

  app.addHook('onRequest', async (request, reply) => {
    if (request.is404 || request.routeOptions.config.access === 'public') return
    if (silent) throw databaseUnavailable()
    unanswered.add(reply)
    reply.raw.once('close', () => unanswered.delete(reply))
  })
  app.addHook('onSend', async (_, reply) => void unanswered.delete(reply))
}
