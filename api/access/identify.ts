// Who is calling.

import type { FastifyReply, FastifyRequest } from 'fastify'
import { hashKey, hashOfEntry } from '../../config/keys.js'
import { LOCAL_KEY, type Principal, principalOfKey } from '../../core/people/principal.js'
import type { ApiContext } from '../context.js'
import { Problem } from '../http/problems.js'
import { looksLikeToken } from '../sign-in/access-token.js'
import type { SessionSecret } from '../sign-in/session-secret.js'
import { readSession, requireCsrfToken, sessionEnded, sessionSecretOf } from '../sign-in/sessions.js'
import type { OidcUsers } from '../sign-in/users.js'
import { Guesses, networkOf } from './guesses.js'
import { isLocalOnly } from './local.js'

export type Credential = 'none' | 'key' | 'token' | 'session'
/** `again` is for a credential that can lapse while a request is still being answered. */
type Identified = {
  principal: Principal
  credential: Credential
  again?: (decides: boolean) => Promise<Principal>
}
type Identify = (request: FastifyRequest, reply: FastifyReply) => Promise<Identified>

export function bearerOf({ headers }: FastifyRequest): string | undefined {
  return /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1]
}

function holdBack(reply: FastifyReply, seconds: number): void {
  if (seconds === 0) return
  reply.header('retry-after', seconds)
  const detail = `Too many wrong keys or tokens have come from this address. Try again in ${seconds} s.`
  throw new Problem(429, 'rate_limited', detail)
}

export function identifier(context: ApiContext, users: OidcUsers | undefined): Identify {
  const { config } = context
  const keys = new Map(config.keys.map((entry) => [hashOfEntry(entry), principalOfKey(entry)]))
  const guesses = new Guesses(context.database, config.api.wrongKeysPerMinute)
  const wanted = config.oidc?.audience === undefined ? 'key' : 'key or access token'
  const unknown = (): Problem =>
    new Problem(401, 'unauthorized', `Send a valid ${wanted} as "Authorization: Bearer <key>".`)

  const ofSession = async (request: FastifyRequest, cookie: SessionSecret, decides: boolean): Promise<Principal> => {
    const session = await readSession(context, cookie)
    if (session === undefined) throw sessionEnded()
    requireCsrfToken(request, cookie)
    const { content } = session
    const principal =
      'keyHash' in content ? keys.get(content.keyHash) : await users?.ofSession({ ...session, content }, decides)
    if (principal === undefined) throw sessionEnded()
    return principal
  }

  const ofSecret = async (secret: string, inPath: boolean, decides: boolean): Promise<Identified> => {
    const key = keys.get(hashKey(secret))
    // The Temporal UI can be given only a URL, which all of its users see. So a key in a path may do nothing but decode.
    if (inPath && key?.roles.join() !== 'codec')
      throw new Problem(401, 'unauthorized', 'The key in this URL has to be one whose only role is codec.')
    if (key !== undefined) return { principal: key, credential: 'key' }
    if (users === undefined || !looksLikeToken(secret)) throw unknown()
    const again = (confirm: boolean): Promise<Principal> => users.ofToken(secret, confirm)
    return { principal: await users.ofToken(secret, decides), credential: 'token', again }
  }

  return async (request, reply) => {
    if (isLocalOnly(config)) return { principal: principalOfKey(LOCAL_KEY), credential: 'none' }
    const { params, routeOptions } = request
    const decides = routeOptions.config.decides === true
    const inPath = routeOptions.config.fromTemporalUi ? (params as { key?: string }).key : undefined
    const secret = inPath ?? bearerOf(request)
    if (secret === undefined) {
      const cookie = sessionSecretOf(context, request)
      if (cookie === undefined) throw unknown()
      const again = (confirm: boolean): Promise<Principal> => ofSession(request, cookie, confirm)
      return { principal: await ofSession(request, cookie, decides), credential: 'session', again }
    }
    const network = networkOf(request.ip)
    const identified = await ofSecret(secret, inPath !== undefined, decides).catch(async (error: unknown) => {
      if (error instanceof Problem && error.code === 'unauthorized') holdBack(reply, await guesses.wrong(network))
      throw error
    })
    if (identified.credential === 'key') holdBack(reply, await guesses.right(network, identified.principal.name))
    return identified
  }
}
