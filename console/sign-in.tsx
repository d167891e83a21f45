// The pages for someone who is not in yet.

import { type ReactNode, useEffect, useState } from 'react'
import { useAction } from './data.js'
import logo from './logo.svg'
import { useRoute } from './router.js'
import { httpStatusOf, ROLES, type SessionInfo, signInWithKey } from './session.js'
import type { Identity } from './types.js'
import { Button } from './ui/controls.js'
import { Field, Form } from './ui/form.js'
import { ErrorNotice } from './ui/states.js'

const FAILED = "The sign-in failed. Try again. If it fails again, the server's log has the cause."
/** The address carries only a code, so that a link cannot put its own words on this page. */
const PROBLEMS = new Map([
  ['provider_unavailable', "The identity provider is down or wrongly set up. The server's log has the cause."],
  ['no_tenant', 'Your account does not belong to one tenant. Ask whoever runs Belay, or use another account.'],
  ['sign_in_denied', 'The identity provider did not let you in.'],
  ['sign_in_expired', 'That sign-in took too long, or was not begun in this browser. Try again.'],
])

export function SignInLayout({
  title,
  lead,
  children,
}: {
  title: string
  lead?: string
  children: ReactNode
}): ReactNode {
  return (
    <main className="centred">
      <div className="card padded sign-in stack">
        <img src={logo} alt="" width={40} height={40} />
        <div>
          <h1>{title}</h1>
          {lead && <p className="muted">{lead}</p>}
        </div>
        {children}
      </div>
    </main>
  )
}

export function NoRoles({ me, children }: { me: Identity; children: ReactNode }): ReactNode {
  return (
    <SignInLayout title="You have no role in Belay" lead={`You are signed in as ${me.displayName ?? me.user}.`}>
      <p>
        Ask whoever runs Belay for one of the roles {ROLES.join(', ')}. Your id is <code>{me.user}</code>.
      </p>
      {children}
    </SignInLayout>
  )
}

function ProviderLink({ url }: { url: string }): ReactNode {
  const [problem] = useState(() => new URLSearchParams(location.search).get('problem'))
  useEffect(() => history.replaceState(null, '', location.pathname + location.hash), [])
  // So that the link follows the page that is asked for.
  useRoute()
  // After a refusal, the provider would otherwise send the same account back.
  const query = new URLSearchParams({
    page: location.hash,
    anew: String(problem === 'no_tenant' || problem === 'sign_in_denied'),
  })
  return (
    <>
      <ErrorNotice error={problem && (PROBLEMS.get(problem) ?? FAILED)} />
      <a className="button primary" href={`${url}?${query}`}>
        Sign in
      </a>
    </>
  )
}

function KeyForm({ isOnlyWay, onSignedIn }: { isOnlyWay: boolean; onSignedIn(): Promise<void> }): ReactNode {
  const [key, setKey] = useState('')
  const [onDevice, setOnDevice] = useState(false)
  const action = useAction()
  const refused = httpStatusOf(action.error) === 401
  return (
    <Form onSubmit={() => action.run(() => signInWithKey(key.trim(), onDevice).then(onSignedIn))}>
      <Field label="API key" error={refused ? 'The server does not know this key.' : undefined}>
        {(control) => (
          <input
            {...control}
            type="password"
            required
            autoComplete="current-password"
            value={key}
            onChange={(event) => setKey(event.target.value)}
          />
        )}
      </Field>
      <label className="choice">
        <input type="checkbox" checked={onDevice} onChange={(event) => setOnDevice(event.target.checked)} />
        Stay signed in on this device
      </label>
      {!refused && <ErrorNotice error={action.error} />}
      <Button type="submit" tone={isOnlyWay ? 'primary' : undefined} busy={action.busy}>
        {isOnlyWay ? 'Sign in' : 'Use this key'}
      </Button>
    </Form>
  )
}

export function SignIn({ info, onSignedIn }: { info: SessionInfo; onSignedIn(): Promise<void> }): ReactNode {
  const { signInUrl, takesKeys } = info
  const lead = signInUrl
    ? "Use your organisation's account. Decisions are recorded under your name."
    : "Use a key from the server's configuration. Decisions are recorded under its name."
  return (
    <SignInLayout title="Sign in to Belay" lead={lead}>
      {signInUrl && <ProviderLink url={signInUrl} />}
      {signInUrl && takesKeys && <p className="or muted">or</p>}
      {takesKeys && <KeyForm isOnlyWay={!signInUrl} onSignedIn={onSignedIn} />}
    </SignInLayout>
  )
}
