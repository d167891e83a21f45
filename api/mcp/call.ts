import type { FastifyRequest } from 'fastify'
import type { ApiContext } from '../context.js'

/** One request to /mcp. Nothing is kept from one to the next. */
export interface Call {
  context: ApiContext
  request: FastifyRequest
  /** Aborts when the client has gone away. */
  connected: AbortSignal
  /** Whether the client has said that it shows forms to its person. */
  showsForms: boolean
}
