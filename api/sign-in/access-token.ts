// An access token in place of a key.

import { errors, type JWTVerifyResult } from 'jose'
import { parseDuration } from '../../core/values/duration.js'
import { Problem } from '../http/problems.js'
import type { Provider } from './provider.js'

const DECISION_TOKEN_AGE = '5m'
const MARKS_OF_OTHER_TOKENS = ['nonce', 'at_hash', 'c_hash', 'events']

type AccessClaims = JWTVerifyResult['payload'] & { sub: string }

export function looksLikeToken(text: string): boolean {
  return /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/.test(text)
}

function refused(reason: string): Problem {
  return new Problem(401, 'unauthorized', `This token is refused: ${reason}.`)
}

/** Not every provider marks its access tokens. One without a mark passes only if it cannot be an ID token. */
function isAccessToken({ protectedHeader, payload }: JWTVerifyResult, clientId: string): boolean {
  const type = (protectedHeader.typ ?? 'jwt').toLowerCase().replace(/^application\//, '')
  if (type === 'at+jwt') return true
  if (type !== 'jwt') return false
  const kind = payload.typ ?? payload.token_use
  if (kind !== undefined) return kind === 'Bearer' || kind === 'access'
  return ![payload.aud].flat().includes(clientId) && !MARKS_OF_OTHER_TOKENS.some((claim) => claim in payload)
}

function explain(error: errors.JOSEError, audience: string): string {
  if (error instanceof errors.JWTExpired) return 'it has expired'
  if (!(error instanceof errors.JWTClaimValidationFailed)) return "it is not signed with one of the provider's keys"
  if (error.claim === 'aud') return `its audience is not ${audience}`
  return error.claim === 'iss' ? 'it is from another issuer' : `its claim "${error.claim}" is missing or wrong`
}

export async function verifyAccessToken(provider: Provider, token: string): Promise<AccessClaims> {
  const { audience, clientId } = provider.oidc
  if (audience === undefined) throw refused('the API takes access tokens only if oidc.audience is set')
  const verified = await provider.verify(token, audience).catch((error: unknown) => {
    throw error instanceof errors.JOSEError ? refused(explain(error, audience)) : error
  })
  if (!isAccessToken(verified, clientId)) throw refused('it is an ID token or the like, and not an access token')
  const { payload } = verified
  if (payload.cnf !== undefined) throw refused('it is bound to a key, and Belay takes only bearer tokens')
  if (typeof payload.sub !== 'string') throw refused('its claim "sub" is missing or wrong')
  return { ...payload, sub: payload.sub }
}

/** The provider cannot be asked about a token that is meant for Belay. Having just issued it is its answer. */
export function requireRecent({ oidc }: Provider, { iat = 0 }: AccessClaims): void {
  const { decisionTokenAge: age = DECISION_TOKEN_AGE } = oidc
  if (Date.now() - iat * 1000 <= (parseDuration(age) ?? 0)) return
  throw new Problem(401, 'stale_token', `To decide, a token has to have been issued in the last ${age}. Get a new one.`)
}
