// Who is at this tab, kept in step with the server and with the browser's other tabs.

import { useCallback, useEffect, useRef, useState } from 'react'
import { httpStatusOf, openSession, readSessionInfo, type Session, type SessionInfo } from './session.js'
import { keep } from './storage.js'

/** How soon an idle tab learns of a sign-out on another device. */
const REFRESH_EVERY_MS = 10_000

/** With neither `session` nor `error`, nobody is signed in. */
type Auth = { info?: SessionInfo; session?: Session; error?: unknown }

const otherTabs = new BroadcastChannel('belay.session')

async function readAuth(onRefused: () => void): Promise<Auth> {
  let info: SessionInfo | undefined
  try {
    info = await readSessionInfo()
    return { info, session: await openSession(info, onRefused) }
  } catch (error) {
    return httpStatusOf(error) === 401 && info !== undefined ? { info } : { info, error }
  }
}

/** A server that is away for a moment must not take down a page, with what has been typed into it. */
function merge(shown: Auth | undefined, found: Auth): Auth {
  if (shown === undefined || shown.error !== undefined) return found
  const isSameSession = found.info === undefined || found.info.csrfToken === shown.info?.csrfToken
  if (found.error !== undefined) return isSameSession && httpStatusOf(found.error) !== 403 ? shown : found
  return isSameSession && JSON.stringify(found.session?.me) === JSON.stringify(shown.session?.me) ? shown : found
}

/** `changed` is to be called after signing in or out. */
export function useAuth(): { auth: Auth | undefined; changed(): Promise<void> } {
  const [auth, setAuth] = useState<Auth>()
  const reads = useRef({ begun: 0, shown: 0 })
  const refresh = useCallback(async (): Promise<void> => {
    const read = ++reads.current.begun
    const found = await readAuth(() => void refresh())
    if (read < reads.current.shown) return
    reads.current.shown = read
    setAuth((shown) => merge(shown, found))
  }, [])
  const changed = useCallback((): Promise<void> => {
    otherTabs.postMessage('changed')
    return refresh()
  }, [refresh])

  useEffect(() => {
    // The console of an older release kept the key itself.
    keep('sessionStorage', 'key', undefined)
    keep('localStorage', 'key', undefined)
    otherTabs.onmessage = refresh
    // This load may be the return from the provider.
    void changed()
    const timer = setInterval(refresh, REFRESH_EVERY_MS)
    return () => clearInterval(timer)
  }, [refresh, changed])
  return { auth, changed }
}
