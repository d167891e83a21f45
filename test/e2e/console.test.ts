// The built console in Chromium, on real Temporal and Postgres. The model is scripted.

import { beforeEach, describe, expect, test } from 'vitest'
import { spyTool, useBelay } from '../support/belay.js'
import { PHONE, skipBrowser, useConsole } from './browser.js'
import { button, link, runIdOf, runIs } from './page-parts.js'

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
const ops = { key: KEYS.ops }

/** A promise that stays pending until `release` is called. */
function hold() {
  let release = null
  const held = new Promise((resolve) => {
    release = resolve
  })
  return { held, release }
}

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

  test('on a phone, markup stays text, hidden characters show, and exactly that is approved', async () => {
    const body = `<img src=x onerror="document.title='run'"> [a](javascript:1) a\u202Eb ${'W'.repeat(300)}`
    belay.script = () => body
    const { id } = await belay.run(REPORT, INPUT)
    const page = await open(`#/approvals?runId=${id}`, { key: KEYS.manager, viewport: PHONE })
    const card = page.getByRole('article')

    await card.getByText('send_email is irreversible').waitFor()
    expect(await card.innerText()).toContain(body.replace('\u202E', 'U+202E'))
    expect(await card.locator('img, a').count()).toBe(0)
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width)
    await button(card, 'Approve').click()
    await card.getByRole('status').getByText('Approved').waitFor()
    await belay.ended(id)
    expect(mail.calls).toEqual([{ to: INPUT.to, body }])
  })

  test('a gate in a subgraph shows the evidence from inside and around it, and is rejected by keyboard', async () => {
    const inner = await belay.upload(REPORT)
    const { id } = await belay.run({
      nodes: {
        topic: { type: 'value', value: 'sales', checks: [{ assert: 'output != ""', expected: 'a topic' }] },
        aside: { type: 'agent', prompt: 'Write' },
        report: { type: 'graph', graph: inner, input: { ...INPUT, topic: '${{ nodes.topic }}' } },
      },
    })
    const page = await open(`#/approvals?runId=${id}`, ops)
    const evidence = page.locator('.checks li', { hasText: 'checked by' })
    await evidence.nth(1).waitFor()
    expect(await evidence.allInnerTexts()).toEqual([
      'a topic topic · checked by code',
      'a whole sentence report.draft · checked by code',
    ])

    await button(page, 'Reject').press('Enter')
    await page.keyboard.press('Tab')
    await page.keyboard.type('Too short.')
    await page.keyboard.press('Tab')
    await page.keyboard.press('Enter')
    await page.getByRole('status').getByText('Rejected').waitFor()
    expect((await belay.approvals(id))[0].decisions).toMatchObject([{ decision: 'reject', comment: 'Too short.' }])
  })

  test('a run starts with the file that was chosen last, and with what was typed during its upload', async () => {
    const file = { type: 'object', required: ['id', 'name', 'type', 'size'] }
    const input = { type: 'object', required: ['contract'], properties: { contract: file, pages: { type: 'integer' } } }
    const name = await belay.upload({ input, nodes: { id: { type: 'value', value: '${{ input.contract.id }}' } } })
    const page = await open(`#/graphs/${name}`, ops)
    const { held, release } = hold()
    await page.route(/\/v1\/files\?/, (route) => held.then(() => route.continue()))
    const choose = (name, text) =>
      page
        .getByLabel('contract', { exact: true })
        .setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) })

    await button(page, 'Start a run').click()
    await choose('draft.txt', 'No rent is due.')
    await choose('lease.txt', 'The rent is due.')
    await page.getByLabel('pages').fill('3')
    release()
    await page.getByText('Uploaded: lease.txt').waitFor()
    await button(page, 'Start').click()
    await runIs(page, 'Succeeded')
    const run = await belay.get(`/v1/runs/${runIdOf(page)}`)
    expect(run.input.pages).toBe(3)
    expect(await belay.get(`/v1/files/${run.nodes.id.output}`)).toBe('The rent is due.')
  })

  test('edited arguments that are not an object are refused, and not approved as no arguments', async () => {
    const { id } = await belay.run({
      nodes: { find: { type: 'tool', tool: 'lookup', args: { topic: 'ropes' }, gate: { approvals: 1 } } },
    })
    const page = await open(`#/approvals/${(await belay.approvals(id))[0].id}`, ops)
    await button(page, 'Edit').click()
    await button(page, 'Edit as JSON').click()
    await page.getByLabel('Arguments').fill('[{ "topic": "knots" }]')
    await button(page, 'Approve with edits').click()
    await page.getByRole('alert').getByText('The arguments have to be a JSON object').waitFor()
    expect(await belay.approvals(id)).toMatchObject([{ status: 'pending' }])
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
