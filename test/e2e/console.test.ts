// The built console in Chromium, on real Temporal and Postgres. The model is scripted.

import { beforeEach, describe, expect, test } from 'vitest'
import { spyTool, useBelay } from '../support/belay.js'
import { skipBrowser, useConsole } from './browser.js'

const KEYS = { ops: 'o'.repeat(32), manager: 'm'.repeat(32), viewer: 'v'.repeat(32) }
const EMAIL = {
  type: 'object',
  required: ['to', 'body'],
  properties: { to: { type: 'string', format: 'email' }, body: { type: 'string' } },
}
const lookup = spyTool('lookup', 'read')
const mail = spyTool('send_email', 'irreversible', { input: EMAIL })
const belay = useBelay((baseUrl) => ({
  tools: [lookup.definition, mail.definition],
  models: { 'scripted-demo': { baseUrl, model: 'scripted-demo' } },
  keys: [
    { name: 'ops', key: KEYS.ops, roles: ['submit', 'approve', 'read', 'admin'] },
    { name: 'manager', key: KEYS.manager, roles: ['approve'] },
    { name: 'viewer', key: KEYS.viewer, roles: ['read'] },
  ],
}))

const REPORT = `
input:
  type: object
  required: [topic, to]
  properties: { topic: { type: string }, to: { type: string, format: email } }
nodes:
  draft:
    type: agent
    model: scripted-demo
    prompt: "Write about \${{ input.topic }}"
    checks: [{ assert: size(output) > 5, expected: a whole sentence }]
  send:
    type: tool
    tool: send_email
    args: { to: "\${{ input.to }}", body: "\${{ nodes.draft }}" }
    onReject: { back: draft, max: 3 }
`
const INPUT = { topic: 'sales', to: 'team@example.com' }

beforeEach(() => {
  for (const tool of [lookup, mail]) tool.reset()
  belay.script = () => 'Sales are up.'
})

describe.skipIf(skipBrowser)('in a browser', () => {
  const open = useConsole(belay)

  test('the pages need no key, forbid inline scripts and framing, and leave 404s to the API', async () => {
    const anyone = belay.as(undefined)
    const { status, headers } = await anyone.request('GET', '/')
    expect(status).toBe(200)
    expect(headers.get('content-security-policy')).toMatch(/default-src 'none'; script-src 'self';.*ancestors 'none'/)
    for (const path of ['/runs', '/v1/nothing', '/assets/none.js', '/assets/..%2Findex.html']) {
      expect(await anyone.request('GET', path)).toMatchObject({ status: 404, body: { status: 404 } })
    }
  })

  test('a wrong key is refused, a reader is offered no actions, and signing out forgets the key', async () => {
    const { id } = await belay.run(REPORT, INPUT)
    const page = await open(`#/runs/${id}?node=send`)
    for (const key of ['wrong', KEYS.viewer]) {
      await page.getByLabel('API key').fill(key)
      await page.keyboard.press('Enter')
      if (key === 'wrong') await page.getByText('The server does not know this key.').waitFor()
    }
    await page.getByText('Deciding needs the role approve.').waitFor()
    expect(await page.getByRole('button', { name: /^(Approve|Cancel|Fork)$/ }).count()).toBe(0)
    await button(page, 'Sign out').click()
    await page.reload()
    await page.getByLabel('API key').waitFor()
  })
})
