// The tokens that a sign-in has brought, and what the provider says through them.

import { errors } from 'jose'
import * as client from 'openid-client'
import type { OidcConfig } from '../../core/contract/oidc.js'
import type { ClaimSets } from './claims.js'
import type { Provider } from './provider.js'

export type Grant = { sub: string; accessToken: string; refreshToken?: string }

/** A resource that was asked for at sign-in has to be named again for its token. */
export function tokenParams({ params }: OidcConfig): Record<string, string> {
  return params?.resource === undefined ? {} : { resource: params.resource }
}

/** Undefined if the provider no longer honours the token. */
export async function refresh(provider: Provider, token: string): Promise<client.TokenEndpointResponse | undefined> {
  try {
    return await client.refreshTokenGrant(await provider.configuration(), token, tokenParams(provider.oidc))
  } catch (error) {
    const isAnswer = error instanceof client.ResponseBodyError && error.status !== 429 && error.status < 500
    if (isAnswer && ['invalid_grant', 'access_denied', 'interaction_required'].includes(error.error)) return undefined
    throw provider.unavailable(error)
  }
}

/** Undefined if the provider refuses the token, as it also does with one that is meant for an API. */
export async function readUserinfo(provider: Provider, { accessToken, sub }: Grant): Promise<object | undefined> {
  const configuration = await provider.configuration()
  if (configuration.serverMetadata().userinfo_endpoint === undefined) return undefined
  try {
    return await client.fetchUserInfo(configuration, accessToken, sub)
  } catch (error) {
    const answer = error instanceof client.ClientError ? error.cause : error
    const { status = 0 } = (answer ?? {}) as { status?: number }
    if ([400, 401, 403].includes(status)) return undefined
    throw provider.unavailable(error)
  }
}

/** An access token may be opaque, or signed for another reader. Then it says nothing. */
async function readAccessToken(provider: Provider, token: string): Promise<object | undefined> {
  try {
    return (await provider.verify(token, undefined)).payload
  } catch (error) {
    if (error instanceof errors.JOSEError) return undefined
    throw error
  }
}

async function readIdToken(provider: Provider, token: string, sub: string): Promise<object> {
  try {
    const { payload } = await provider.verify(token, provider.oidc.clientId)
    if (payload.sub !== sub) throw new Error('The ID token is for another person.')
    return payload
  } catch (error) {
    throw provider.unavailable(error)
  }
}

/** All the claims that tokens just issued give. */
export async function readClaims(provider: Provider, grant: Grant, idToken: string | undefined): Promise<ClaimSets> {
  return {
    idToken: idToken === undefined ? undefined : await readIdToken(provider, idToken, grant.sub),
    accessToken: await readAccessToken(provider, grant.accessToken),
    userinfo: await readUserinfo(provider, grant),
  }
}

export async function revoke(provider: Provider, { refreshToken, accessToken }: Grant): Promise<void> {
  const configuration = await provider.configuration()
  if (configuration.serverMetadata().revocation_endpoint === undefined) return
  await client.tokenRevocation(configuration, refreshToken ?? accessToken)
}
