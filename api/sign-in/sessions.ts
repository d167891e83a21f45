// A browser's session: its cookie, its row, and what is sealed in that.

import type { FastifyReply, FastifyRequest } from 'fastify'
import { CSRF_HEADER } from '../../core/contract/identity.js'
import { deleteSession, findSession, insertSession } from '../../store/sessions.js'
import type { ApiContext } from '../context.js'
import { Problem } from '../http/problems.js'
import type { Profile } from './claims.js'
import { clearCookie, readCookie, setCookie } from './cookies.js'
import type { Grant } from './grant.js'
import { SessionSecret } from './session-secret.js'

const COOKIE = 'session'
export const USUAL_LIFETIME_MS = 12 * 3600_000

/** By its hash, so that a key that is changed takes its sessions with it. */
type KeySession = { keyHash: string }

export type PersonSession = {
  /** Stands for the part of the config that the person was signed in under. */
  configDigest: string
  user: string
  grant: Grant
  profile: Profile
  /** When the ID token of the sign-in expires. A profile that cannot be read again holds no longer. */
  vouchedUntil: number
  /** Whether the provider gave these at sign-in. */
  hasAuthTime: boolean
  hasUserinfo: boolean
}

export type Session<Content = KeySession | PersonSession> = {
  secret: SessionSecret
  holder: string
  content: Content
  uncheckedMs: number
}

export function sessionEnded(): Problem {
  return new Problem(401, 'unauthorized', 'This session has ended. Sign in again.')
}

export function sessionSecretOf({ settings }: ApiContext, request: FastifyRequest): SessionSecret | undefined {
  const cookie = readCookie(settings, request, COOKIE)
  return cookie === undefined ? undefined : new SessionSecret(cookie)
}

export async function readSession(
  { database }: ApiContext,
  secret: SessionSecret | undefined,
): Promise<Session | undefined> {
  const row = secret && (await findSession(database, secret.idHash))
  if (secret === undefined || row === undefined) return undefined
  return { secret, holder: row.holder, uncheckedMs: row.uncheckedMs, content: await secret.open(row.sealed) }
}

/** Also stops a tab that still shows one person from acting as the next who has signed in. */
export function requireCsrfToken({ method, headers }: FastifyRequest, secret: SessionSecret): void {
  if (method === 'GET' || method === 'HEAD' || secret.hasCsrfToken(headers[CSRF_HEADER])) return
  throw new Problem(403, 'csrf', `A change made with a session's cookie needs that session's ${CSRF_HEADER} header.`)
}

type Start = { holder: string; content: Session['content']; lifetimeMs: number; outlastsBrowser: boolean }

/** Takes the place of any session that the browser had. */
export async function startSession(context: ApiContext, reply: FastifyReply, start: Start): Promise<void> {
  const { database, settings } = context
  const { holder, content, lifetimeMs, outlastsBrowser } = start
  const [former, secret] = [sessionSecretOf(context, reply.request), new SessionSecret()]
  if (former !== undefined) await deleteSession(database, former.idHash)
  await insertSession(database, { idHash: secret.idHash, holder, sealed: await secret.seal(content), lifetimeMs })
  setCookie(settings, reply, COOKIE, secret.value, outlastsBrowser ? lifetimeMs : undefined)
}

export function forgetSession({ settings }: ApiContext, reply: FastifyReply): void {
  clearCookie(settings, reply, COOKIE)
}
