import type { ReactNode } from 'react'
import { SWRConfig, type SWRConfiguration } from 'swr'
import { useAuth } from './auth.js'
import { POLL_MS, useAction } from './data.js'
import { endSession, httpStatusOf, ROLES, SessionContext } from './session.js'
import { Shell } from './shell.js'
import { NoRoles, SignIn, SignInLayout } from './sign-in.js'
import { Button } from './ui/controls.js'
import { ErrorNotice, Loading } from './ui/states.js'

const READING: SWRConfiguration = {
  // A cache for each sign-in, so that nobody sees what another has read.
  provider: () => new Map(),
  dedupingInterval: 500,
  onErrorRetry(error, _key, _config, revalidate) {
    if (httpStatusOf(error) < 400 || httpStatusOf(error) >= 500) setTimeout(revalidate, POLL_MS)
  },
}

export function App(): ReactNode {
  const { auth, changed } = useAuth()
  const leaving = useAction()
  if (auth === undefined) return <Loading />

  const { info, session, error } = auth
  const signOut = info?.csrfToken === undefined ? undefined : () => leaving.run(() => endSession(info).finally(changed))
  const notice = leaving.error !== undefined && (
    <ErrorNotice error="Signing out failed, so you are still signed in." retry={signOut} />
  )
  const signOutButton = signOut && (
    <>
      {notice}
      <Button onClick={signOut}>Sign out</Button>
    </>
  )
  if (info === undefined || error !== undefined) {
    return (
      <SignInLayout title="Belay cannot let you in">
        <ErrorNotice error={error} retry={changed} />
        {signOutButton}
      </SignInLayout>
    )
  }
  if (session === undefined) return <SignIn info={info} onSignedIn={changed} />
  if (session.me.user !== undefined && !ROLES.some(session.may))
    return <NoRoles me={session.me}>{signOutButton}</NoRoles>
  return (
    <SessionContext value={session}>
      <SWRConfig key={info.csrfToken} value={READING}>
        <Shell signOut={signOut} notice={notice} />
      </SWRConfig>
    </SessionContext>
  )
}
