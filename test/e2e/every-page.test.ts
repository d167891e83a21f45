// Every page of the console, with content, under axe-core in both themes and at a phone's width. The model is scripted.
// With SCREENSHOTS=<folder>, each view is also saved there at both widths and in both themes.

import { join } from 'node:path'
import axe from 'axe-core'
import { beforeAll, describe, expect, test } from 'vitest'
import { BelayClient } from '../../sdk/index.js'
import { spyTool, useBelay } from '../support/belay.js'
import { picture } from '../support/picture.js'
import { refusing } from '../support/shop.js'
import { DESKTOP, PHONE, skipBrowser, useConsole } from './browser.js'
import { button } from './page-parts.js'

const KEY = 'o'.repeat(32)
const FILE = { type: 'object', required: ['id', 'name', 'type', 'size'] }
const LINE = { type: 'object', required: ['sku'], properties: { sku: { type: 'string' }, count: { type: 'integer' } } }
const ORDER = {
  type: 'object',
  required: ['customer_email', 'lines'],
  properties: {
    customer_email: { type: 'string', format: 'email', description: 'The confirmation goes here.' },
    lines: { type: 'array', minItems: 1, items: LINE },
    due: { type: ['string', 'null'], format: 'date' },
    scan: FILE,
    labels: { type: 'object' },
  },
}
const reserve = spyTool('reserve', 'reversible', { undo: { tool: 'reserve' } })
const ship = spyTool('ship', 'irreversible', { input: ORDER })
const belay = useBelay({
  tools: [reserve.definition, ship.definition],
  keys: [{ name: 'ops', key: KEY, roles: ['submit', 'approve', 'read', 'admin'] }],
  triggers: { shop: { graph: 'orders', secret: `whsec_${btoa('s'.repeat(32))}` } },
})

const GRAPH = {
  description: 'Confirms an order, and ships it.',
  input: ORDER,
  nodes: {
    draft: {
      type: 'agent',
      prompt: 'Confirm the order.',
      checks: [{ assert: 'size(output) > 1', expected: 'a reply' }],
    },
    hold: { type: 'map', over: 'input.lines', node: { type: 'tool', tool: 'reserve', args: '${{ item }}' } },
    send: {
      type: 'tool',
      tool: 'ship',
      args: '${{ input }}',
      needs: ['draft', 'hold'],
      onReject: { back: 'draft', max: 2 },
    },
  },
}

/** Gives each view as its name, its address, and the buttons that open it from there. */
async function fillInstallation() {
  const scan = await new BelayClient({ url: belay.url, key: KEY }).uploadFile(picture(900, 500), { name: 'order.png' })
  const input = {
    customer_email: 'orders@example.com',
    lines: [{ sku: 'ROPE-60', count: 2 }],
    scan,
    labels: { rush: true },
  }
  const graph = await belay.upload({ ...GRAPH, description: 'The first version.' }, 'orders')
  await belay.upload(GRAPH, graph)
  const run = async () => (await belay.post('/v1/runs', { graph, input, metadata: { customer: 'C-17' } })).id
  ship.behave = refusing('No courier serves this address')
  const [waiting, failed] = await Promise.all([run(), run()])
  const request = { graph, cases: [{ input }], gates: [{ decision: 'approve' }] }
  const evals = await Promise.all([1, 2].map(() => belay.post('/v1/evals', request)))
  await belay.post('/v1/lessons', { graph, node: 'draft', rule: 'Name the delivery date.' })
  await belay.request('POST', '/v1/triggers/shop', {})
  await belay.decideNext(failed)
  await Promise.all([belay.ended(failed), ...evals.map(({ id }) => belay.get(`/v1/evals/${id}?wait=60`))])
  const [approval] = await belay.pending(waiting)
  return [
    ['inbox', 'approvals'],
    ['approval', `approvals/${approval.id}`, 'Edit'],
    ['runs', 'runs'],
    ['bulk-retry', 'runs', 'Retry failed runs'],
    ['agent', `runs/${waiting}?node=draft`],
    ['map', `runs/${waiting}?node=hold`],
    ['failed', `runs/${failed}`],
    ...['timeline', 'events', 'effects'].map((view) => [view, `runs/${failed}?view=${view}`]),
    ...['Retry', 'Fork', 'Undo'].map((action) => [action.toLowerCase(), `runs/${failed}`, action]),
    ['graphs', 'graphs'],
    ['graph', `graphs/${graph}`],
    ['start', `graphs/${graph}`, 'Start a run', 'Start'],
    ['stats', `graphs/${graph}?tab=stats`],
    ['new-graph', 'new-graph'],
    ['evals', 'evals'],
    ['new-eval', `evals?graph=${graph}`, 'New eval'],
    ['eval', `evals/${evals[0].id}?baseline=${evals[1].id}`],
    ['lessons', 'lessons'],
    ['triggers', 'triggers'],
    ['deliveries', 'triggers/shop'],
    ['rules', 'rules'],
  ]
}

/** Two frames let the page draw what it has just been told. */
async function settle(page) {
  const frames = () =>
    page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))))
  await frames()
  await page.locator('.loading').first().waitFor({ state: 'detached' })
  await frames()
}

async function axeFindings(page, options) {
  const { violations } = await page.evaluate((given) => {
    // Behind an open dialog, the page is inert.
    const context = document.querySelector('dialog[open]') ?? document
    return window.axe.run(context, { ...given, resultTypes: ['violations'] })
  }, options)
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, any }) => `${id}: ${html.slice(0, 160)} ${any[0]?.message ?? ''}`))
}

const sidewaysScrolls = (page) =>
  page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll('dialog[open]')]
      .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
      .map(({ tagName, scrollWidth }) => `${tagName} scrolls sideways, to ${scrollWidth}px`),
  )

/** Only colours differ between the themes, so one pass has all rules and the other only theirs. */
async function findingsOf(page, name) {
  const findings = []
  async function look(viewport, colorScheme, check) {
    await Promise.all([page.setViewportSize(viewport), page.emulateMedia({ colorScheme })])
    await settle(page)
    findings.push(...(await check()).map((finding) => `${name}, ${viewport.width}px, ${colorScheme}: ${finding}`))
    const folder = process.env.SCREENSHOTS
    if (folder)
      await page.screenshot({ path: join(folder, `${name}-${viewport.width}-${colorScheme}.png`), fullPage: true })
  }
  await look(DESKTOP, 'dark', () => axeFindings(page, { runOnly: ['color-contrast', 'link-in-text-block'] }))
  await look(DESKTOP, 'light', () => axeFindings(page, {}))
  await look(PHONE, 'dark', async () => [
    ...(await sidewaysScrolls(page)),
    ...(await axeFindings(page, { runOnly: ['scrollable-region-focusable', 'button-name', 'link-name'] })),
  ])
  await page.setViewportSize(DESKTOP)
  return findings
}

describe.skipIf(skipBrowser)('in a browser', () => {
  const open = useConsole(belay)
  let views = []
  beforeAll(async () => {
    views = await fillInstallation()
  })

  test('no page has a serious fault of accessibility, or scrolls sideways on a phone', async () => {
    const page = await open('')
    await page.evaluate(axe.source)
    await page.getByLabel('API key').waitFor()
    const findings = await findingsOf(page, 'sign-in')
    await page.getByLabel('API key').fill(KEY)
    await page.keyboard.press('Enter')
    const sections = page.getByRole('navigation', { name: 'Sections' }).getByRole('link')
    await sections.first().waitFor()
    const addresses = views.map(([, address]) => `#/${address}`)
    expect(addresses).toEqual(expect.arrayContaining(await sections.evaluateAll((all) => all.map(({ hash }) => hash))))

    for (const [name, address, ...buttons] of views) {
      // By way of a page that has nothing, so that no dialog stays open and nothing old is taken for the new page.
      await page.goto(`${belay.url}/#/nowhere`)
      await page.getByText('There is no such page').waitFor()
      await page.goto(`${belay.url}/#/${address}`)
      await page.getByRole('heading', { level: 1 }).waitFor()
      for (const label of buttons) await button(page, label).last().press('Enter')
      findings.push(...(await findingsOf(page, name)))
    }
    expect(findings).toEqual([])
  }, 600_000)
})
