// What stands in for keys where none are set: only this machine's programs, Belay's pages and `api.cors` are served.

import { isIP } from 'node:net'
import type { FastifyRequest } from 'fastify'
import type { ApiContext } from '../context.js'
import { Problem } from '../http/problems.js'
import { isFromListedOrigin } from './cors.js'

export { isLocalOnly } from '../../core/people/principal.js'

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || host === '[::1]' || (isIP(host) === 4 && host.startsWith('127.'))
}

function urlOf(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined
}

/** The Temporal UI's origin, under either name of the loopback address. */
export function isTemporalUi({ settings }: ApiContext, origin: string | undefined): boolean {
  const [given, ui] = [urlOf(origin ?? ''), urlOf(settings.temporal.uiUrl ?? '')]
  if (given === undefined || ui === undefined) return false
  return given.origin === ui.origin || (isLoopback(given.hostname) && isLoopback(ui.hostname) && given.port === ui.port)
}

/** Without keys, any web page that the user has open could otherwise approve things, directly or by DNS rebinding. */
export function requireLocal(context: ApiContext, request: FastifyRequest): void {
  const { host = '', origin } = request.headers
  if (!isLoopback(urlOf(`http://${host}`)?.hostname ?? '')) {
    throw new Problem(
      403,
      'forbidden_host',
      'Without keys, Belay answers only to localhost. Set keys in belay.config.ts.',
    )
  }
  if (origin === undefined || origin === `http://${host}` || isFromListedOrigin(context.config, request)) return
  if (request.routeOptions.config.fromTemporalUi && isTemporalUi(context, origin)) return
  throw new Problem(403, 'forbidden_origin', 'Without keys, Belay refuses requests from the pages of other origins.')
}
