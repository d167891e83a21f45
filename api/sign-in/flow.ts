// The way to the provider and back: the authorization code flow, with PKCE.

import type { FastifyReply } from 'fastify'
import * as client from 'openid-client'
import { z } from 'zod'
import type { OidcConfig } from '../../core/contract/oidc.js'
import { userId } from '../../core/people/owner.js'
import { parseDuration } from '../../core/values/duration.js'
import { findSignOut, type SignOut } from '../../store/sessions.js'
import type { ApiContext } from '../context.js'
import { Problem } from '../http/problems.js'
import { profileOf } from './claims.js'
import { clearCookie, readCookie, setCookie } from './cookies.js'
import { readClaims, tokenParams } from './grant.js'
import { CLOCK_TOLERANCE_SECONDS, reasonOf } from './provider.js'
import { startSession, USUAL_LIFETIME_MS } from './sessions.js'
import type { OidcUsers } from './users.js'

const FLOW_MS = 15 * 60_000
/** Asking for any maximum obliges the provider to say when the person authenticated. */
const MAX_AUTH_AGE_SECONDS = 30 * 86_400

/** A page of the console. Being only a fragment, it cannot lead anywhere else. */
export const consolePage = z
  .string()
  .regex(/^#\/[!-~]{0,1000}$/)
  .catch('')

/** `anew` has the provider authenticate the person even if it knows them already. */
type SignInRequest = { page: string; anew: boolean }
const Flow = z.object({
  page: consolePage,
  anew: z.boolean(),
  state: z.string(),
  nonce: z.string(),
  verifier: z.string(),
})
type Flow = z.infer<typeof Flow>

/** One cookie for each, so that two tabs can sign in at once. */
const cookieOf = (state: string): string => `flow_${state.slice(0, 12)}`

function scopesOf({ scopes, claims }: OidcConfig, supported: string[] = ['profile', 'email']): string[] {
  const useful = ['profile', 'email', 'offline_access', claims.roles, claims.tenant]
  return [...new Set(['openid', ...(scopes ?? supported.filter((scope) => useful.includes(scope)))])]
}

/** Where the two clocks leave doubt, it counts against a silent sign-in and for one that was asked for anew. */
function isAfter(signOut: SignOut, authTime: number | undefined, anew: boolean): boolean {
  if (authTime === undefined) return anew && !signOut.expectsAuthTime
  return authTime > signOut.at.getTime() / 1000 + (anew ? -CLOCK_TOLERANCE_SECONDS : CLOCK_TOLERANCE_SECONDS)
}

export class SignInFlow {
  constructor(
    private readonly context: ApiContext,
    private readonly users: OidcUsers,
    private readonly base: () => string,
  ) {}

  private get redirectUri(): string {
    return `${this.base()}/auth/callback`
  }

  /** Gives the address at the provider. */
  async begin(reply: FastifyReply, { page, anew }: SignInRequest): Promise<string> {
    const { oidc, provider } = this.users
    // Not from memory, so that nobody is sent to a provider that is down.
    const configuration = await provider.discover()
    const [state, nonce, verifier] = [client.randomState(), client.randomNonce(), client.randomPKCECodeVerifier()]
    const scopes = scopesOf(oidc, configuration.serverMetadata().scopes_supported)
    // The standard grants offline_access only with a prompt for consent.
    const { prompt: usual = scopes.includes('offline_access') ? 'consent' : '', ...params } = oidc.params ?? {}
    const prompt = [...new Set([anew ? 'login' : '', ...usual.split(' ')])].filter(Boolean).join(' ')
    const flow: Flow = { page, anew, state, nonce, verifier }
    const encoded = Buffer.from(JSON.stringify(flow)).toString('base64url')
    setCookie(this.context.settings, reply, cookieOf(state), encoded, FLOW_MS)
    return client.buildAuthorizationUrl(configuration, {
      ...params,
      ...(prompt !== '' && { prompt }),
      redirect_uri: this.redirectUri,
      scope: scopes.join(' '),
      max_age: String(anew ? 0 : MAX_AUTH_AGE_SECONDS),
      state,
      nonce,
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    }).href
  }

  /** The flow that this browser began under `state`, which it can finish only once. */
  take(reply: FastifyReply, state: string): Flow | undefined {
    const { settings } = this.context
    const encoded = /^[\w-]+$/.test(state) ? readCookie(settings, reply.request, cookieOf(state)) : undefined
    if (encoded === undefined) return undefined
    clearCookie(settings, reply, cookieOf(state))
    try {
      return Flow.parse(JSON.parse(Buffer.from(encoded, 'base64url').toString()))
    } catch {
      return undefined
    }
  }

  /** Gives the address to go on to: the console, or the provider again if the person has signed out since. */
  async finish(reply: FastifyReply, flow: Flow): Promise<string> {
    const { context, users } = this
    const tokens = await this.redeem(reply.request.url, flow)
    const { sub = '', exp = 0, auth_time: authTime } = tokens.claims() ?? {}
    const grant = { sub, accessToken: tokens.access_token, refreshToken: tokens.refresh_token }
    const claimSets = await readClaims(users.provider, grant, tokens.id_token)
    const user = await users.userOf(sub)
    const signOut = await findSignOut(context.database, userId(user))
    if (signOut !== undefined && !isAfter(signOut, authTime, flow.anew)) {
      if (!flow.anew) return this.begin(reply, { page: flow.page, anew: true })
      throw this.failed('The provider has not authenticated the person again since they signed out.')
    }
    const profile = profileOf(users.oidc.claims, claimSets)
    // Throws for someone who has no place here, before they have a session.
    users.principalOf(user, profile)
    const given = { hasAuthTime: authTime !== undefined, hasUserinfo: claimSets.userinfo !== undefined }
    await startSession(context, reply, {
      holder: userId(user),
      content: { configDigest: users.configDigest, user, grant, profile, vouchedUntil: exp * 1000, ...given },
      lifetimeMs: parseDuration(users.oidc.sessionLifetime) ?? USUAL_LIFETIME_MS,
      outlastsBrowser: false,
    })
    return `${this.base()}/${flow.page}`
  }

  private async redeem(requested: string, flow: Flow): ReturnType<typeof client.authorizationCodeGrant> {
    const { provider, oidc } = this.users
    const url = new URL(this.redirectUri)
    url.search = new URL(requested, url).search
    const checks = { pkceCodeVerifier: flow.verifier, expectedState: flow.state, expectedNonce: flow.nonce }
    try {
      return await client.authorizationCodeGrant(await provider.configuration(), url, checks, tokenParams(oidc))
    } catch (error) {
      if (error instanceof client.AuthorizationResponseError && error.error === 'access_denied')
        throw new Problem(403, 'sign_in_denied', 'The identity provider did not let you in.')
      const isRefusal =
        error instanceof client.AuthorizationResponseError ||
        (error instanceof client.ResponseBodyError && error.error === 'invalid_grant') ||
        (error instanceof client.ClientError && /INVALID_RESPONSE|JWT_/.test(error.code ?? ''))
      throw isRefusal ? this.failed(reasonOf(error)) : provider.unavailable(error)
    }
  }

  private failed(reason: string): Problem {
    this.context.log.warn({ reason }, 'A sign-in failed')
    return new Problem(400, 'sign_in_failed', `The sign-in failed: ${reason}`)
  }
}
