// Asks the provider again about someone who is signed in.

import { setTimeout as delay } from 'node:timers/promises'
import type { Sql } from '../../store/database.js'
import {
  deleteSession,
  findSession,
  holdSession,
  releaseSession,
  type SessionRow,
  updateSession,
} from '../../store/sessions.js'
import { type ClaimSets, type Profile, profileOf } from './claims.js'
import { readClaims, readUserinfo, refresh } from './grant.js'
import type { Provider } from './provider.js'
import type { SessionSecret } from './session-secret.js'
import { type PersonSession, sessionEnded } from './sessions.js'

export const RECHECK_EVERY_MS = 60_000
/** Longer than all the requests of one check can take. */
const HOLD_MS = 30_000
const PATIENCE_MS = 10_000
const POLL_MS = 50

/** `confirmed` is false unless the provider has just given the person's roles and tenant again. */
export type Checked = { profile: Profile; confirmed: boolean }
type Answer = { session: PersonSession; claimSets: ClaimSets }

/** A row is held and not locked, so that a slow provider ties up no connection to Postgres. */
async function hold(sql: Sql, provider: Provider, { idHash }: SessionSecret): Promise<SessionRow> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await delay(POLL_MS)) {
    const row = await holdSession(sql, idHash, HOLD_MS)
    if (row !== undefined) return row
    if ((await findSession(sql, idHash)) === undefined) throw sessionEnded()
  }
  throw provider.unavailable(new Error('An earlier request about the same person has not been answered.'))
}

/** Undefined if the provider has withdrawn the grant. */
async function ask(
  sql: Sql,
  provider: Provider,
  secret: SessionSecret,
  session: PersonSession,
): Promise<Answer | undefined> {
  const { sub, refreshToken } = session.grant
  if (refreshToken === undefined) {
    const userinfo = await readUserinfo(provider, session.grant)
    const isRefused = userinfo === undefined && session.hasUserinfo
    return isRefused ? undefined : { session, claimSets: { userinfo } }
  }
  const tokens = await refresh(provider, refreshToken)
  if (tokens === undefined) return undefined
  const grant = { sub, accessToken: tokens.access_token, refreshToken: tokens.refresh_token ?? refreshToken }
  const renewed = { ...session, grant }
  // At once: the old refresh token may be spent, and the next request to the provider may fail.
  await updateSession(sql, secret.idHash, await secret.seal(renewed), false)
  return { session: renewed, claimSets: await readClaims(provider, grant, tokens.id_token) }
}

function judge({ oidc }: Provider, { session, claimSets }: Answer): Checked | undefined {
  const hasAnswered = Object.values(claimSets).some(Boolean)
  if (hasAnswered && session.profile.sources.every((source) => claimSets[source] !== undefined)) {
    const profile = profileOf(oidc.claims, claimSets)
    return {
      profile: { ...profile, displayName: profile.displayName ?? session.profile.displayName },
      confirmed: true,
    }
  }
  return Date.now() < session.vouchedUntil ? { profile: session.profile, confirmed: false } : undefined
}

/** Asks unless another request has within `maxAgeMs`. Ends the session if the provider no longer stands by it. */
export async function recheck(
  sql: Sql,
  provider: Provider,
  secret: SessionSecret,
  maxAgeMs?: number,
): Promise<Checked> {
  const row = await hold(sql, provider, secret)
  try {
    const session = await secret.open<PersonSession>(row.sealed)
    if (maxAgeMs !== undefined && row.uncheckedMs < maxAgeMs) return { profile: session.profile, confirmed: false }
    const answer = await ask(sql, provider, secret, session)
    const checked = answer && judge(provider, answer)
    if (answer === undefined || checked === undefined) {
      await deleteSession(sql, secret.idHash)
      throw sessionEnded()
    }
    const sealed = await secret.seal({ ...answer.session, profile: checked.profile })
    if (!(await updateSession(sql, secret.idHash, sealed, true))) throw sessionEnded()
    return checked
  } finally {
    await releaseSession(sql, secret.idHash)
  }
}
