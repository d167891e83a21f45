// Lets the pages of the origins in `api.cors` call the API.
//
// They get no credentials, and cannot read the sign-in routes. So such a page has to bring a key or a token of its
// own, and gains nothing from a console session in the same browser.

import cors, { type FastifyCorsOptions } from '@fastify/cors'
import type { FastifyRequest } from 'fastify'
import type { Config } from '../../core/contract/config.js'
import type { App } from '../context.js'
import { Problem } from '../http/problems.js'

const SHARED_PATH = /^\/(v1\/|mcp(\?|$))/
const ALLOWED: FastifyCorsOptions = {
  origin: true,
  methods: ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'],
  exposedHeaders: '*',
  maxAge: 600,
}

export function isFromListedOrigin({ api }: Config, { headers: { origin }, url }: FastifyRequest): boolean {
  return origin !== undefined && api.cors?.includes(origin) === true && SHARED_PATH.test(url)
}

export function unlistedOrigin(): Problem {
  return new Problem(403, 'forbidden_origin', 'Only the pages of the origins in api.cors may call this.')
}

export async function allowListedOrigins(app: App, config: Config): Promise<void> {
  if (!config.api.cors?.length) return
  await app.register(cors, {
    delegator: async (request: FastifyRequest): Promise<FastifyCorsOptions> => {
      if (isFromListedOrigin(config, request)) return ALLOWED
      if (request.method === 'OPTIONS' && SHARED_PATH.test(request.url)) throw unlistedOrigin()
      return { origin: false }
    },
  })
}
