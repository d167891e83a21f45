// Signing in to the console and out of it. Only browsers come here.

import type { FastifyReply } from 'fastify'
import { z } from 'zod'
import { hashKey } from '../../config/keys.js'
import type { SignInState } from '../../core/contract/identity.js'
import { keyId } from '../../core/people/owner.js'
import { signOut } from '../../store/sessions.js'
import { bearerOf } from '../access/identify.js'
import type { ApiContext, App } from '../context.js'
import { Problem } from '../http/problems.js'
import { consolePage, SignInFlow } from './flow.js'
import { revoke } from './grant.js'
import { reasonOf } from './provider.js'
import {
  forgetSession,
  readSession,
  requireCsrfToken,
  sessionSecretOf,
  startSession,
  USUAL_LIFETIME_MS,
} from './sessions.js'
import type { OidcUsers } from './users.js'

const ON_DEVICE_MS = 30 * 86_400_000
const config = { access: 'public' as const }

/** Never from a request's Host, which its sender chooses. */
function baseOf(app: App, { settings }: ApiContext): string {
  return settings.url ?? app.listeningOrigin.replace(/\/\/(0\.0\.0\.0|\[::\]):/, '//127.0.0.1:')
}

function providerRoutes(app: App, context: ApiContext, users: OidcUsers): void {
  const flows = new SignInFlow(context, users, () => baseOf(app, context))

  /** A person is shown the console's words for a problem, on the page that they asked for. */
  const lead = async (reply: FastifyReply, page: string, next: () => Promise<string>): Promise<FastifyReply> => {
    const address = await next().catch((error: unknown) => {
      if (!(error instanceof Problem) || !reply.request.headers.accept?.includes('text/html')) throw error
      return `${baseOf(app, context)}/?problem=${error.code}${page}`
    })
    return reply.redirect(address, 303)
  }

  const asked = z.object({ page: consolePage, anew: z.stringbool().catch(false) })
  app.get('/auth/sign-in', { config, schema: { hide: true, querystring: asked } }, ({ query }, reply) =>
    lead(reply, query.page, () => flows.begin(reply, query)),
  )

  const answer = z.object({ state: z.string().catch('') })
  app.get('/auth/callback', { config, schema: { hide: true, querystring: answer } }, ({ query }, reply) => {
    const flow = flows.take(reply, query.state)
    return lead(reply, flow?.page ?? '', async () => {
      if (flow !== undefined) return flows.finish(reply, flow)
      throw new Problem(400, 'sign_in_expired', 'This sign-in took too long, or was not begun in this browser.')
    })
  })
}

export function signInRoutes(app: App, context: ApiContext, users: OidcUsers | undefined): void {
  app.addHook('onSend', async (_, reply) => void reply.header('cache-control', 'no-store'))
  if (users !== undefined) providerRoutes(app, context, users)

  app.get('/auth/session', { config, schema: { hide: true } }, async (request): Promise<SignInState> => {
    const session = await readSession(context, sessionSecretOf(context, request))
    return {
      takesKeys: context.config.keys.length > 0,
      signInUrl: users && `${baseOf(app, context)}/auth/sign-in`,
      csrfToken: session?.secret.csrfToken,
    }
  })

  // The key comes as on any route, so guesses are limited, and no other site's page can send one.
  const body = z.strictObject({ onDevice: z.boolean().default(false) })
  app.post(
    '/auth/session',
    { config: { access: 'anyone', scoped: true, forEndUsers: true }, schema: { hide: true, body } },
    async (request, reply) => {
      const { caller, credential, body } = request
      if (credential !== 'key') throw new Problem(401, 'unauthorized', 'Send a key as "Authorization: Bearer <key>".')
      await startSession(context, reply, {
        holder: keyId(caller.name),
        content: { keyHash: hashKey(bearerOf(request) ?? '') },
        lifetimeMs: body.onDevice ? ON_DEVICE_MS : USUAL_LIFETIME_MS,
        outlastsBrowser: body.onDevice,
      })
      return reply.status(204).send()
    },
  )

  // Public, as it has to work for someone who has lost every role, and while the provider is down.
  app.delete('/auth/session', { config, schema: { hide: true } }, async (request, reply) => {
    const session = await readSession(context, sessionSecretOf(context, request))
    if (session === undefined) return reply.status(204).send()
    const { secret, holder, content } = session
    requireCsrfToken(request, secret)
    await signOut(context.database, holder, 'grant' in content && content.hasAuthTime)
    if ('grant' in content && content.configDigest === users?.configDigest)
      void revoke(users.provider, content.grant).catch((error: unknown) =>
        context.log.warn({ reason: reasonOf(error) }, 'The identity provider did not take back a token'),
      )
    forgetSession(context, reply)
    return reply.status(204).send()
  })
}
