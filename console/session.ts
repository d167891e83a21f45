import { createContext, useContext } from 'react'
import { BelayClient, BelayError, type ClientOptions } from '../sdk/client.js'
import { Transport } from '../sdk/transport.js'
import { fetchOnce } from './presses.js'
import type { Identity } from './types.js'

export const ROLES = ['submit', 'approve', 'read', 'admin'] as const

export type Session = {
  client: BelayClient
  /** For reads that are cached by their path, and for requests that `client` has no method or type for. */
  http: Transport
  me: Identity
  may(role: (typeof ROLES)[number]): boolean
}

/** How one can sign in here. `csrfToken` is there while this browser has a session. */
export type SessionInfo = { takesKeys: boolean; signInUrl?: string; csrfToken?: string }

const SESSION_PATH = '/auth/session'

// Pages ask again by themselves, and should say at once that the server is away.
const server = (): ClientOptions => ({ url: new URL('.', location.href).href, retries: 0 })
const csrfHeader = (token: string | undefined): Record<string, string> => (token ? { 'belay-csrf': token } : {})

export function isConfined({ tenant, graphs }: Session['me']): boolean {
  return tenant !== undefined || graphs !== undefined
}

/** Graphs and evals are everyone's, so an admin with a tenant or a list of graphs may not change or start them. */
export function isOperator({ me, may }: Session): boolean {
  return may('admin') && !isConfined(me)
}

export function httpStatusOf(error: unknown): number {
  return error instanceof BelayError ? error.status : 0
}

export function readSessionInfo(): Promise<SessionInfo> {
  return new Transport(server()).json({ path: SESSION_PATH })
}

/** `onRefused` hears of every answer that may mean that the session has ended or changed. */
export async function openSession({ csrfToken }: SessionInfo, onRefused: () => void): Promise<Session> {
  const me = await new BelayClient(server()).whoAmI()
  const send: typeof fetch = async (url, init) => {
    const headers = { ...Object.fromEntries(new Headers(init?.headers)), ...csrfHeader(csrfToken) }
    const response = await fetchOnce(url, { ...init, headers })
    if (response.status === 401 || response.status === 403) onRefused()
    return response
  }
  const options = { ...server(), fetch: send }
  return { client: new BelayClient(options), http: new Transport(options), me, may: (role) => me.roles.includes(role) }
}

/** The key is sent once, for a cookie, and the browser does not keep it. */
export async function signInWithKey(key: string, onDevice: boolean): Promise<void> {
  await new Transport({ ...server(), key }).json({ method: 'POST', path: SESSION_PATH, json: { onDevice } })
  if ((await readSessionInfo()).csrfToken === undefined)
    throw new Error(
      'The key is right, but the browser did not keep the cookie. Allow cookies, and open Belay at BELAY_URL.',
    )
}

export async function endSession({ csrfToken }: SessionInfo): Promise<void> {
  await new Transport(server()).json({ method: 'DELETE', path: SESSION_PATH, headers: csrfHeader(csrfToken) })
}

export const SessionContext = createContext<Session | undefined>(undefined)

export function useSession(): Session {
  const session = useContext(SessionContext)
  if (session === undefined) throw new Error('This page was shown before sign-in')
  return session
}
