// A run's page in Chromium, on real Temporal and Postgres. The model is scripted.

import { beforeEach, describe, expect, test } from 'vitest'
import { agentGraph, latch } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { reset, resetPoints } from '../support/histories.js'
import { refusing, tool } from '../support/shop.js'
import { PHONE, skipBrowser, useConsole } from './browser.js'
import { watchPage, watchProcessor } from './page-load.js'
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
/** The fullest view has just under 1,000. */
const MOST_ELEMENTS = 1200
const PATIENCE_MS = 300_000

const LARGE_MAP = `
nodes:
  go: { type: approval }
  rows:
    type: map
    needs: [go]
    over: input.rows
    concurrency: 50
    tolerate: 1
    node: { type: value, value: "row \${{ item }}", checks: [{ assert: item != 777 }] }
`
/** With calls, the items arrive over many seconds rather than at once. */
const WITH_CALLS = LARGE_MAP.replace(/type: value, value: ("[^"]+")/, 'type: tool, tool: lookup, args: { row: $1 }')

const ops = { key: KEYS.ops }

const panelOf = (page) => page.getByRole('complementary', { name: 'Node details' })

beforeEach(() => {
  for (const spy of [lookup, mail]) spy.reset()
  belay.script = () => 'Sales are up.'
})

test('a run is drawn as it was pinned, and only for keys that may read it', async () => {
  const name = await belay.upload(REPORT)
  const { id } = await belay.post('/v1/runs', { graph: name, input: INPUT })
  await belay.upload('nodes: { other: { type: value, value: 1 } }', name)

  expect(await belay.get(`/v1/runs/${id}/drawing`)).toEqual({
    name,
    nodes: [
      { id: 'draft', step: { type: 'agent', uses: 'scripted-demo', checks: 1 } },
      { id: 'send', step: { type: 'tool', uses: 'send_email', risk: 'irreversible', checks: 0 } },
    ],
    edges: [
      { from: 'draft', to: 'send', kind: 'required' },
      { from: 'send', to: 'draft', kind: 'back', on: 'reject', max: 3 },
    ],
    subgraphs: [],
  })
  expect((await belay.get(`/v1/graphs/${name}/drawing`)).nodes).toMatchObject([{ id: 'other' }])
  expect((await belay.as(KEYS.manager).request('GET', `/v1/runs/${id}/drawing`)).status).toBe(403)
  expect((await belay.as(KEYS.viewer).request('POST', '/v1/drawings', { source: REPORT })).status).toBe(403)
})

describe.skipIf(skipBrowser)('in a browser', () => {
  const open = useConsole(belay)

  test('a run is submitted, watched, sent back, edited and approved', async () => {
    const held = latch()
    const replies = ['No.', 'Sales are up.', 'Sales are up by 6%.']
    // The reply goes by the conversation, so a call that is tried twice gets the same one.
    belay.script = ({ messages }) =>
      held.then(() => replies[messages.filter(({ role }) => role === 'assistant').length])
    const page = await open(`#/graphs/${await belay.upload(REPORT)}`, ops)

    await button(page, 'Start a run').click()
    const to = page.getByRole('dialog').getByLabel('To', { exact: true })
    await page.getByRole('dialog').getByLabel('Topic').fill('sales')
    await to.fill('nobody')
    await button(page, 'Start').click()
    await page.locator('[aria-invalid=true]').and(to).waitFor()
    await to.fill(INPUT.to)
    await button(page, 'Start').click()

    await button(page, 'draft, running').click()
    await page.getByText('Scripted demo, not a real model').first().waitFor()
    held.open()
    const panel = panelOf(page)
    await panel.locator('.message').getByText('Sales are up.').waitFor()
    await panel.locator('.checks').getByText('failed', { exact: true }).waitFor()

    await button(page, 'send, waiting').click()
    await button(panel, 'Reject').click()
    await panel.getByLabel('Comment').fill('Give the figure.')
    await button(panel, 'Reject').click()
    await page.getByText('on reject 1/3').waitFor()
    await panel.getByRole('article').getByText('Sales are up by 6%.').waitFor()

    await button(panel, 'Edit').click()
    await panel.getByLabel('To', { exact: true }).fill('board@example.com')
    expect(mail.calls).toEqual([])
    await button(panel, 'Approve with edits').click()
    await runIs(page, 'Succeeded')
    expect(mail.calls).toEqual([{ to: 'board@example.com', body: 'Sales are up by 6%.' }])
    expect(await link(page, 'Temporal').getAttribute('href')).toContain(runIdOf(page))
  })

  test('a failed run is found, retried and forked, and the fork is paused and cancelled', async () => {
    mail.behave = () => {
      throw Object.assign(new Error('The mail server is down'), { code: 'ECONNREFUSED' })
    }
    const id = await belay.start(REPORT, INPUT)
    await belay.decideNext(id)
    const { graph } = await belay.ended(id)
    const page = await open('#/runs', ops)
    await page.getByLabel('Status').selectOption('failed')
    await page.getByRole('link', { name: graph.name }).click()
    await page.getByRole('alert').getByText('The mail server is down').waitFor()

    mail.reset()
    await button(page, 'Retry').click()
    await page
      .getByRole('dialog')
      .getByText(/Kept\s*draft\s*May run\s*send/)
      .waitFor()
    await button(page, 'Retry now').click()
    await button(page, 'send, succeeded').waitFor()
    await runIs(page, 'Succeeded')
    expect(mail.calls).toHaveLength(1)

    belay.script = () => 'Sales are down.'
    await button(page, 'Fork').click()
    await button(page, 'Start the fork').click()
    await button(page, 'send, waiting').waitFor()
    await button(page, 'Pause').click()
    await runIs(page, 'Paused')
    await button(page, 'Cancel').click()
    await button(page, 'Cancel the run').click()
    await runIs(page, 'Cancelled')
    expect(await belay.get(`/v1/runs/${runIdOf(page)}`)).toMatchObject({ forkedFrom: id, status: 'cancelled' })
  })

  test('a reply shows as it is written, inside a subgraph inside a map on the chosen branch', async () => {
    belay.script = () => ({ chunks: [{ choices: [{ index: 0, delta: { content: 'Half a thou' } }] }], end: 'hang' })
    const inner = await belay.upload(`
nodes:
  find: { type: tool, tool: lookup, args: { topic: "\${{ input.topic }}" } }
  write: { type: agent, prompt: "\${{ nodes.find }}" }`)
    const id = await belay.start(`
nodes:
  route: { type: router, routes: [{ if: 1 < 2, to: topics }], default: other }
  other: { type: value, value: 0 }
  topics: { type: map, over: "['ropes', 'knots']", node: { type: graph, graph: ${inner}, input: { topic: "\${{ item }}" } } }`)
    const page = await open(`#/runs/${id}`, ops)
    await button(page, 'other, skipped').waitFor()
    await page.locator('.line-label[data-taken=true]').first().waitFor()
    expect(await page.locator('.line-label[data-taken=true]').allInnerTexts()).toEqual(['1 < 2'])

    await button(page, 'topics, running').click()
    await link(page, 'Item 1, running').click()
    await button(page, 'find, succeeded').click()
    await panelOf(page)
      .locator('section', { hasText: /^Output/ })
      .getByText('knots')
      .waitFor()
    await button(page, 'write, running').click()
    await panelOf(page).getByText('Half a thou').waitFor()
    await belay.post(`/v1/runs/${id}/cancel`)
    await button(page, 'write, cancelled').waitFor()
  })

  test('a run says which model it waits for, until that answers', async () => {
    await belay.run(agentGraph())
    belay.script = () => ({ status: 503 })
    const page = await open(`#/runs/${await belay.start(agentGraph())}`, ops)
    const notice = page.getByRole('status').filter({ hasText: 'the model default, whose provider is unavailable' })
    await notice.waitFor()
    belay.script = () => 'ok'
    await notice.waitFor({ state: 'detached' })
  })

  test('the page of a run that has ended follows a retry and a reset made elsewhere, and a late result', async () => {
    lookup.behave = refusing('Closed on Monday')
    const { id } = await belay.run({ nodes: { find: tool('lookup') } })
    const page = await open(`#/runs/${id}`, ops)
    await page.getByRole('alert').getByText('Closed on Monday').waitFor()
    lookup.behave = refusing('Closed on Tuesday')
    await belay.post(`/v1/runs/${id}/retry`)
    await page.getByRole('alert').getByText('Closed on Tuesday').waitFor()
    lookup.reset()
    await reset(belay.temporal, id, (await resetPoints(belay.temporal, id))[0])
    await button(page, 'find, succeeded').waitFor()
    await runIs(page, 'Succeeded')

    const sent = latch()
    mail.behave = () => sent.then(() => 'Sent after all')
    const late = await belay.start({ nodes: { send: tool('send_email', { to: INPUT.to, body: 'Hello' }) } })
    await belay.decideNext(late)
    await eventually(() => mail.calls.length)
    await belay.post(`/v1/runs/${late}/cancel`)
    await page.goto(`${belay.url}/#/runs/${late}?node=send`)
    await runIs(page, 'Cancelled')
    sent.open()
    await panelOf(page).getByText('send_email returned').waitFor()
    await link(page, '1 standing').or(link(page, 'Effects')).first().click()
    await page.getByRole('list', { name: 'Effects' }).getByText('Stands').waitFor()
  })

  test('a fork shows what it has kept and which way that went, and a trial says that it is one', async () => {
    const { id, graph } = await belay.run(`
nodes:
  route: { type: router, routes: [{ if: 1 < 2, to: first }], default: other }
  other: { type: value, value: 0 }
  first: { type: value, value: 1 }
  last: { type: value, value: "\${{ nodes.first }}" }`)
    const page = await open(`#/runs/${(await belay.post(`/v1/runs/${id}/fork`, { from: 'last' })).id}`, ops)
    await button(page, 'last, succeeded').waitFor()
    await page
      .locator('.step', { has: button(page, 'first, succeeded, kept') })
      .getByText('kept')
      .waitFor()
    await page.locator('.line-label[data-taken=true]').getByText('1 < 2').waitFor()
    expect(await page.locator('.line-label[data-taken=false]').allInnerTexts()).toEqual(['otherwise'])

    const started = await belay.post('/v1/evals', { graph: graph.name, trials: 1, cases: [{ input: {} }] })
    const trial = await eventually(async () => (await belay.all(`/v1/runs?purpose=trial&graph=${graph.name}`))[0])
    await page.goto(`${belay.url}/#/runs/${trial.id}`)
    await page.getByText('This is a trial of an eval').waitFor()
    expect(await link(page, 'Open the eval').getAttribute('href')).toBe(`#/evals/${started.id}`)
  })

  test('in a paused run, a node reads Running only until its call in flight has finished', async () => {
    const found = latch()
    lookup.behave = () => found.then(() => 1)
    const id = await belay.start({ nodes: { nap: { type: 'wait', for: '1h' }, find: tool('lookup') } })
    const page = await open(`#/runs/${id}`, ops)
    await eventually(async () => (await belay.events(id, 'tool.started')).length)
    await belay.post(`/v1/runs/${id}/pause`)
    await button(page, 'nap, paused').waitFor()
    await button(page, 'find, running').waitFor()
    found.open()
    await button(page, 'find, running').waitFor({ state: 'detached' })
    await belay.post(`/v1/runs/${id}/resume`)
    await button(page, 'nap, running').waitFor()
  })

  test('a failed map counts all of its items, and is in view at the edge of a wide graph', async () => {
    const beside = (name) => Array.from({ length: 8 }, (_, index) => [name + index, { type: 'value', value: 1 }])
    const node = { type: 'value', value: 1, checks: [{ assert: 'item != 2' }] }
    const work = { type: 'map', over: '[1, 2, 3, 4, 5, 6]', concurrency: 1, node }
    const { id } = await belay.run({ nodes: { work, ...Object.fromEntries(beside('other')) } })
    const page = await open(`#/runs/${id}`, { ...ops, viewport: PHONE })
    const inView = (name) =>
      eventually(async () => {
        const [box, frame] = await Promise.all(
          [button(page, name), page.locator('.diagram')].map((each) => each.boundingBox()),
        )
        return box.x >= frame.x && box.x + box.width <= frame.x + frame.width
      }, 20_000)
    await page
      .locator('.step', { has: button(page, 'work, failed') })
      .getByText('6 items · 1 failed')
      .waitFor()
    await inView('work, failed')

    await page.keyboard.press('Tab')
    await button(page, 'other7, succeeded').focus()
    await inView('other7, succeeded')
    await link(page, 'Open work[1]').click()
    await inView('work, failed')
    await link(page, 'Up to work').click()
    await page.getByText('4 of 6 items never started.').waitFor()
  })

  test('a map whose list changes shows the items that it has now, also when one returns', async () => {
    const { id } = await belay.run(`
nodes:
  list: { type: value, value: "\${{ visit == 2 ? ['d', 'a'] : ['a', 'bad', 'c', 'd'] }}" }
  work:
    type: map
    over: nodes.list
    tolerate: 1
    node: { type: value, value: "\${{ item }}", checks: [{ assert: "item != 'bad'" }] }
  review: { type: approval, show: "\${{ nodes.work }}", onReject: { back: list, max: 2 } }
`)
    const page = await open(`#/runs/${id}?node=work`, ops)
    await page.getByText('4 items · 1 failed').first().waitFor()

    await belay.decideNext(id, 'reject')
    await page.getByText('2 items', { exact: true }).first().waitFor()
    expect(await page.getByRole('link', { name: /^Item \d+, / }).count()).toBe(2)
    expect(await page.getByRole('link', { name: /^Item \d+, failed/ }).count()).toBe(0)

    await belay.decideNext(id, 'reject')
    await page.getByText('4 items · 1 failed').first().waitFor()
    await page.getByRole('link', { name: 'Item 1, failed' }).waitFor()
  })

  // Timings are printed and never asserted. What is asserted is what keeps them low: a page of bounded size.
  test('a map of 1,000 items is followed live in a small page, and its one failure is found', {
    timeout: PATIENCE_MS,
  }, async () => {
    const rows = Array.from({ length: 1000 }, (_, index) => index)
    const { id } = await belay.run(process.env.MEASURE ? WITH_CALLS : LARGE_MAP, { rows })
    const page = await open(`#/runs/${id}?node=rows`, ops)
    await page.getByRole('button', { name: 'go, waiting' }).waitFor()
    await page.evaluate(watchPage)
    const used = await watchProcessor(page)
    await belay.decideNext(id)
    await page.getByRole('status', { name: 'Run status' }).getByText('Succeeded').waitFor({ timeout: PATIENCE_MS })
    await page.getByText('1,000 items · 1 failed').waitFor()

    await page.getByRole('link', { name: 'Timeline' }).click()
    await page.getByText('1–50 of 1,002').waitFor()
    await page.getByRole('link', { name: 'Events' }).click()
    await page.getByRole('button', { name: 'Problems' }).click()
    await page.getByRole('button', { name: 'Failed 1' }).click()
    await page.getByRole('link', { name: 'Item 777, failed' }).click()
    await page.getByRole('alert').getByText('Check failed').first().waitFor()

    const { frames, longTasks, elements } = await page.evaluate(() => window.seen)
    expect(elements).toBeLessThan(MOST_ELEMENTS)
    if (!process.env.MEASURE) return
    const at = (share) => Math.round(frames.toSorted((a, b) => a - b)[Math.floor(share * (frames.length - 1))])
    const frameMs = { median: at(0.5), p95: at(0.95), p99: at(0.99), longest: at(1) }
    console.log({
      ...(await used()),
      events: (await belay.events(id)).length,
      frames: frames.length,
      frameMs,
      longTasks,
      elements,
    })
  })
})
