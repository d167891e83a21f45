import { decodeJwt, SignJWT, UnsecuredJWT } from 'jose'
import { describe, expect, onTestFinished, test } from 'vitest'
import { apiClient } from '../support/api-client.js'
import { OPS_KEY, useOidcBelay } from '../support/oidc-belay.js'
import { AUDIENCE, startProvider } from '../support/oidc-provider.js'
import { skipBrowser, useConsole } from './browser.js'
import { button, endsAs, link } from './page-parts.js'

const world = useOidcBelay()
const { belay, askToRefund, refund } = world

describe.skipIf(skipBrowser)('in a browser', () => {
  const open = useConsole(belay, () => [world.provider.issuer])
  const signInPage = (page) => page.getByRole('heading', { name: 'Sign in to Belay' }).waitFor()

  async function signIn(hash, account, claims) {
    world.provider.accounts[account] = claims
    const page = await open(hash)
    await link(page, 'Sign in').click()
    await page.getByLabel('Account').fill(account)
    await button(page, 'Continue').click()
    return page
  }

  async function typeKey(hash, key) {
    const page = await open(hash)
    await page.getByLabel('API key').fill(key)
    await page.keyboard.press('Enter')
    return page
  }

  test('two people follow a link, sign in and approve one refund, and the audit names them', async () => {
    const approval = await askToRefund({ approvals: 2, approvers: ['finance'] })
    const hash = `#/approvals/${approval.id}`
    const groups = ['approve', 'finance']
    const first = await signIn(hash, 'treasurer', { name: 'The treasurer', groups })
    await Promise.all([first.waitForResponse(/decision$/), button(first, 'Approve').click()])
    expect(first.url()).toBe(`${belay.url}/${hash}`)
    await first.getByRole('banner').getByText('The treasurer').waitFor()
    expect((await belay.get(`/v1/approvals/${approval.id}`)).status).toBe('pending')

    const second = await signIn(hash, 'auditor', { name: 'The auditor', groups })
    await button(second, 'Approve').click()
    await endsAs(second, 'Approved')
    expect((await belay.ended(approval.runId)).status).toBe('succeeded')
    expect(refund.calls).toEqual([{ amount: 40 }])
    const audit = (await belay.events(approval.runId)).filter(({ data }) => data.decision === 'approve' && data.by)
    expect(audit.map(({ data }) => data)).toMatchObject([
      { by: 'treasurer', byName: 'The treasurer', key: 'oidc' },
      { by: 'auditor', byName: 'The auditor', key: 'oidc' },
    ])
  })

  test.each([
    ['a person', (hash) => signIn(hash, 'controller', { groups: 'approve' })],
    ['a key', (hash) => typeKey(hash, OPS_KEY)],
  ])('when %s signs out, so does every other tab', async (_, enter) => {
    const hash = `#/approvals/${(await askToRefund()).id}`
    const page = await enter(hash)
    await button(page, 'Approve').waitFor()
    const otherTab = await page.context().newPage()
    await otherTab.goto(`${belay.url}/${hash}`)
    await button(otherTab, 'Approve').waitFor()
    await button(page, 'Sign out').click()
    await Promise.all([signInPage(page), signInPage(otherTab)])
    expect(await otherTab.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain(OPS_KEY)
    await link(otherTab, 'Sign in').click()
    await otherTab.getByLabel('Account').waitFor()
  })

  test('a wrong key is refused, a reader is offered no actions, and signing out outlasts a reload', async () => {
    const hash = `#/runs/${(await askToRefund()).runId}?node=refund`
    const stranger = await typeKey(hash, 'wrong')
    await stranger.getByText('The server does not know this key.').waitFor()

    const page = await signIn(hash, 'reader', { groups: 'read' })
    await page.getByText('Deciding needs the role approve.').waitFor()
    expect(await page.getByRole('button', { name: /^(Approve|Cancel|Fork)$/ }).count()).toBe(0)
    await button(page, 'Sign out').click()
    await signInPage(page)
    await page.reload()
    await signInPage(page)
  })

  test('the pages need no key, forbid inline scripts and framing, and leave 404s to the API', async () => {
    const anyone = belay.as(undefined)
    const { status, headers } = await anyone.request('GET', '/')
    expect(status).toBe(200)
    expect(headers.get('content-security-policy')).toMatch(/default-src 'none'; script-src 'self';.*ancestors 'none'/)
    for (const path of ['/runs', '/v1/nothing', '/assets/none.js', '/assets/..%2Findex.html']) {
      expect(await anyone.request('GET', path)).toMatchObject({ status: 404, body: { status: 404 } })
    }
  })

  test('a person is told that they have no role, or that the provider is down', async () => {
    const page = await signIn('#/runs', 'newcomer', {})
    await page.getByRole('heading', { name: 'You have no role in Belay' }).waitFor()
    await button(page, 'Sign out').click()
    world.provider.down = true
    await link(page, 'Sign in').click()
    await page.getByRole('alert').getByText('The identity provider is down').waitFor()
    expect(new URL(page.url()).hash).toBe('#/runs')
  })
})

test("the API takes the provider's access token for it, and no other token", async () => {
  const { provider } = world
  const url = await world.otherApi({ oidc: { params: { resource: AUDIENCE } } })
  await world.signedIn('bearer', { groups: ['approve'], inAccessToken: { groups: ['approve'] } }, url)
  const { access_token: real, id_token: idToken } = provider.issued.at(-1)
  const foreign = await startProvider()
  onTestFinished(() => foreign.close())
  const approval = await askToRefund()
  const decide = (token, at = belay.url) =>
    apiClient(at, token).request('POST', `/v1/approvals/${approval.id}/decision`, { decision: 'approve' })
  const [claims, anHourAgo] = [decodeJwt(real), Math.floor(Date.now() / 1000) - 3600]
  const withSecret = new SignJWT(claims).setProtectedHeader({ alg: 'HS256', typ: 'at+jwt' })

  for (const [token, reason, at] of [
    [provider.token('bearer', { exp: anHourAgo }), 'expired'],
    [provider.token('bearer', { exp: undefined }), '"exp" is missing'],
    [provider.token('bearer', { iat: anHourAgo }), 'issued in the last 5m'],
    [provider.token('bearer', { aud: 'https://other.example.com' }), 'audience'],
    [provider.token('bearer', { iss: foreign.issuer }), 'another issuer'],
    [foreign.token('bearer', claims), 'not signed'],
    [new UnsecuredJWT(claims).encode(), 'not signed'],
    [withSecret.sign(Buffer.from(provider.config.clientSecret)), 'not signed'],
    [idToken, 'audience'],
    [idToken, 'ID token', await world.otherApi({ oidc: { audience: provider.config.clientId } })],
    [real, 'oidc.audience', await world.otherApi({ oidc: { audience: undefined } })],
  ]) {
    const { body } = await decide(await token, at)
    expect(body).toMatchObject({ status: 401, detail: expect.stringContaining(reason) })
  }
  expect((await belay.as(await provider.token('bearer', {}, { typ: 'JWT' })).get('/v1/me')).user).toBe('bearer')
  expect((await decide(real)).body.decisions).toMatchObject([{ by: 'bearer', key: 'oidc' }])
})
