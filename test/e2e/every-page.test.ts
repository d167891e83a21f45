// Every page of the console, with content, under axe-core in both themes and at a phone's width. The model is scripted.
// With SCREENSHOTS=<folder>, each view is also saved there at both widths and in both themes.
// VIEWS=<pattern> leaves out the views whose names do not match.

import { join } from 'node:path'
import axe from 'axe-core'
import { beforeAll, describe, expect, test } from 'vitest'
import { BelayClient } from '../../sdk/index.js'
import { eventually } from '../support/api-client.js'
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
const RECEIPT = { type: 'object', required: ['receipt'], properties: { receipt: { type: 'string' } } }
const charge = spyTool('charge', 'irreversible', { output: RECEIPT })
const belay = useBelay({
  tools: [reserve.definition, ship.definition, charge.definition],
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
      files: ['${{ input.scan }}'],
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

/** One run that waits in every other way. */
const WAITS = {
  nodes: {
    check: { type: 'approval', title: 'Is this the order?', show: '${{ input }}', schema: FILE },
    pay: { type: 'tool', tool: 'charge', args: { amount: 40 } },
    price: { type: 'value', value: '${{ input.total }}', onError: 'escalate' },
    reply: { type: 'wait', event: 'delivered' },
  },
  output: '${{ nodes.reply.signed_by }}',
}

async function tryRule(page) {
  await page.getByLabel('Tool').fill('reserve')
  await page.getByLabel('Value to test').selectOption('This call › count')
  await page.getByLabel('Compared with').fill('1')
  await button(page, 'Try it on past runs').press('Enter')
  await page.getByRole('table').waitFor()
}

/** Gives each view as its name, its address, and the buttons or functions that open it from there. */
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
  charge.behave = () => Promise.reject(Object.assign(new Error('The bank did not answer'), { status: 504 }))
  const others = await belay.post('/v1/runs', { graph: await belay.upload(WAITS, 'delivery'), input })
  const [waiting, failed] = await Promise.all([run(), run()])
  const asked = (wanted) =>
    eventually(async () => (await belay.approvals(others.id)).find(({ kind }) => kind === wanted))
  await belay.decide(await asked('tool'), 'approve')
  const request = { graph, cases: [{ input }], gates: [{ decision: 'approve' }] }
  const evals = await Promise.all([1, 2].map(() => belay.post('/v1/evals', request)))
  await belay.post('/v1/lessons', { graph, node: 'draft', rule: 'Name the delivery date.' })
  await belay.request('POST', '/v1/triggers/shop', {})
  await belay.decideNext(failed)
  await Promise.all([belay.ended(failed), ...evals.map(({ id }) => belay.get(`/v1/evals/${id}?wait=60`))])
  const [approval] = await belay.pending(waiting)
  const [review, outcome, escalation] = await Promise.all(['review', 'outcome', 'escalation'].map(asked))
  const [call] = (await belay.get(`/v1/runs/${failed}/model-calls`)).data
  const { versions } = await belay.get(`/v1/graphs/${graph}`)
  return [
    ['inbox', 'approvals', 'Filters'],
    ['approval', `approvals/${approval.id}`, 'Edit'],
    ['skip', `approvals/${approval.id}`, 'Skip'],
    ['review', `approvals/${review.id}`],
    ['picture', `approvals/${review.id}`, 'Enlarge order.png'],
    ['outcome', `approvals/${outcome.id}`, 'It happened'],
    ['escalation', `approvals/${escalation.id}`, 'Give the result'],
    ['runs', 'runs'],
    ['search', 'runs?q=rope&metadata.customer=C-17', 'Filters'],
    ['failures', 'runs?view=failures'],
    ['group-retry', 'runs?view=failures', 'Retry'],
    ['bulk-retry', 'runs', 'Retry failed runs'],
    ['agent', `runs/${waiting}?node=draft`],
    ['map', `runs/${waiting}?node=hold`],
    ['failed', `runs/${failed}`],
    ...['timeline', 'calls', 'events', 'effects'].map((view) => [view, `runs/${failed}?view=${view}`]),
    ['call', `runs/${failed}?view=calls&call=${call.id}`],
    ['as-sent', `runs/${failed}?view=calls&call=${call.id}`, 'As sent'],
    ['waits', `runs/${others.id}?node=reply`],
    ['event', `runs/${others.id}`, 'Send it'],
    ...['Retry', 'Fork', 'Undo'].map((action) => [action.toLowerCase(), `runs/${failed}`, action]),
    ['graphs', 'graphs'],
    ['graph', `graphs/${graph}`],
    ['graph-node', `graphs/${graph}`, (page) => page.locator('[data-node=send] button').first().press('Enter')],
    ['graph-yaml', `graphs/${graph}`, 'YAML'],
    ['versions', `graphs/${graph}?tab=versions`],
    ['earlier-version', `graphs/${graph}?version=${versions.at(-1).version}`],
    ['start', `graphs/${graph}`, 'Start a run', 'Start'],
    ['stats', `graphs/${graph}?tab=stats`],
    ['new-graph', 'new-graph'],
    ['evals', 'evals'],
    ['new-eval', `evals?graph=${graph}`, 'New eval'],
    ['eval', `evals/${evals[0].id}?baseline=${evals[1].id}`],
    ['lessons', 'lessons'],
    ['triggers', 'triggers'],
    ['deliveries', 'triggers/shop'],
    ['rules', 'rules', tryRule],
    ['shortcuts', 'graphs', 'Keyboard shortcuts'],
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

/** Text breaks anywhere rather than overflow, which a short label must never need. */
const brokenLabels = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll('nav a')]
      .filter(({ lastChild }) => lastChild instanceof Text && /^[\w ]{1,12}$/.test(lastChild.data))
      .filter(({ lastChild }) => {
        const range = new Range()
        range.selectNode(lastChild)
        return range.getClientRects().length > 1
      })
      .map(({ textContent }) => `${textContent} breaks over lines`),
  )

/** What invites a click has to be in something that Tab reaches. */
const pointerOnly = (page) =>
  page.evaluate(() => {
    const isReached = (element) => element !== null && (element.tabIndex >= 0 || isReached(element.parentElement))
    return (
      [...document.querySelectorAll('body *')]
        .filter((each) => each.checkVisibility() && getComputedStyle(each).cursor === 'pointer')
        // The editor's lines are a short cut to the list of connections in each node's form.
        .filter((each) => !isReached(each) && !each.closest('label, .chooser, .line-reach, .line-label'))
        .map(({ outerHTML }) => `Tab does not reach ${outerHTML.slice(0, 160)}`)
    )
  })

/** A theme changes only colours, so a second pass has just the rules that those or the width can break. */
const FEW_RULES = ['color-contrast', 'link-in-text-block', 'scrollable-region-focusable', 'button-name', 'link-name']
const FOLDER = process.env.SCREENSHOTS
const PASSES = [
  [PHONE, 'dark', { runOnly: FEW_RULES }],
  ...(FOLDER
    ? [
        [PHONE, 'light', {}],
        [DESKTOP, 'dark', {}],
      ]
    : []),
  [DESKTOP, 'light', {}],
]

async function findingsOf(page, name) {
  const findings = []
  for (const [viewport, colorScheme, options] of PASSES) {
    await Promise.all([page.setViewportSize(viewport), page.emulateMedia({ colorScheme })])
    await settle(page)
    const found = [
      await sidewaysScrolls(page),
      await brokenLabels(page),
      await pointerOnly(page),
      await axeFindings(page, options),
    ].flat()
    findings.push(...found.map((finding) => `${name}, ${viewport.width}px, ${colorScheme}: ${finding}`))
    if (FOLDER)
      await page.screenshot({ path: join(FOLDER, `${name}-${viewport.width}-${colorScheme}.png`), fullPage: true })
  }
  return findings
}

describe.skipIf(skipBrowser)('in a browser', () => {
  const open = useConsole(belay)
  let views = []
  beforeAll(async () => {
    views = await fillInstallation()
  })

  test('no page has a serious fault of accessibility, needs a pointer, or scrolls sideways on a phone', async () => {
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

    for (const [name, address, ...steps] of views) {
      if (!name.match(process.env.VIEWS ?? '')) continue
      // By way of a page that has nothing, so that no dialog stays open and nothing old is taken for the new page.
      await page.goto(`${belay.url}/#/nowhere`)
      await page.getByText('There is no such page').waitFor()
      await page.goto(`${belay.url}/#/${address}`)
      await page.getByRole('heading', { level: 1 }).waitFor()
      for (const step of steps) {
        await settle(page)
        const done = typeof step === 'string' ? button(page, step).last().press('Enter') : step(page)
        await done.catch((error) => findings.push(`${name} did not open: ${error.message}`))
      }
      findings.push(...(await findingsOf(page, name)))
    }
    expect(findings).toEqual([])
  }, 600_000)
})
