// An approver sees what is theirs to decide, and is offered only what the server would take.

import { describe, expect, test } from 'vitest'
import { BelayClient } from '../../sdk/index.js'
import { KEYS, keyOf, paying, TWO_NAMED, useInbox } from '../support/inbox-belay.js'
import { picture } from '../support/picture.js'
import { PHONE, skipBrowser, useConsole } from './browser.js'
import { button, endsAs, link, runIdOf } from './page-parts.js'

const APPROVERS = [
  { name: 'approver', key: keyOf('approver'), roles: ['approve'] },
  { name: 'refunds-approver', key: keyOf('refunds-approver'), roles: ['approve'], graphs: ['refunds'] },
]
const offered = (card) => card.locator('footer').getByRole('button').allInnerTexts()
const rows = (page) => page.locator('.inbox-row')
const badgeIs = (page, number) => page.locator('.counter').getByText(String(number), { exact: true }).waitFor()

describe.skipIf(skipBrowser)('in a browser', () => {
  const { belay, as, ask } = useInbox({ selfApproval: false, keys: [...KEYS, ...APPROVERS] })
  const browse = useConsole(belay)
  const open = (hash, name, more = {}) => browse(hash, { key: keyOf(name), ...more })

  test('the badge has the true number of what is mine, and the list is searched and stays still', async () => {
    const invoices = Array.from({ length: 24 }, (_, index) => `INV-${100 + index}`)
    const each = { type: 'tool', tool: 'pay', args: { invoice: '${{ item }}' }, gate: { approvers: ['auditor'] } }
    const graph = await belay.upload({
      nodes: { all: { type: 'map', over: 'input.invoices', concurrency: 24, node: each } },
    })
    await belay.pending((await ask(graph, { input: { invoices } })).runId, 24)
    await ask(await belay.upload(paying({}, { approvers: ['finance'] })))
    const page = await open('#/approvals?order=newest', 'auditor', { viewport: PHONE })
    await badgeIs(page, 24)
    await page.getByText('24 approvals').waitFor()
    await rows(page).nth(23).waitFor()
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width)

    const places = () =>
      rows(page).evaluateAll((all) => all.map((row) => [row.querySelector('.gist').textContent, row.offsetTop]))
    const before = await places()
    const [newest] = (await as('auditor').get('/v1/approvals?mine=true&order=newest')).data
    await as('auditor').decide(newest)
    await ask(await belay.upload(paying({ invoice: 'late' })))
    await button(page, 'Show 1 new').waitFor()
    await rows(page).first().getByText('Approved').waitFor()
    expect(await places()).toEqual(before)
    await button(page, 'Show 1 new').click()
    await rows(page).first().getByText('invoice: late').waitFor()

    await rows(page).first().click()
    await button(page, 'Approve').click()
    await endsAs(page, 'Approved')
    expect(await rows(page).first().innerText()).toContain('Approved')
    await badgeIs(page, 23)
    await link(page, 'You decided').click()
    await page.getByText('2 approvals').waitFor()
    await page.getByRole('article').first().getByText('late', { exact: true }).waitFor()
    await page.getByLabel('Search approvals').fill(newest.args.invoice.toLowerCase())
    await page.keyboard.press('Enter')
    await page.getByText('1 approval', { exact: true }).waitFor()
    await page.getByLabel('To', { exact: true }).fill('2001-01-01')
    await page.getByText('No approvals match').waitFor()
  })

  test('after my vote a card says "1 of 2" and who is awaited, and offers no Approve', async () => {
    const graph = await belay.upload(paying({ amount: 5 }, TWO_NAMED))
    const approval = await ask(graph)
    const page = await open(`#/approvals?graph=${graph}`, 'treasurer')
    const card = page.getByRole('article')
    await card.getByText('Waiting for treasurer or auditor.').waitFor()
    await button(card, 'Approve').click()
    await card.getByText('Votes: 1 of 2').waitFor()
    expect(await card.innerText()).toMatch(/treasurer approved.*\s+Waiting for auditor\.\s+Your vote is in/)
    expect(await offered(card)).toEqual(['Edit', 'Reject', 'Skip'])
    await as('auditor').decide(approval)
    await endsAs(card, 'Approved')
  })

  test.each([
    ['ops', 'This run is your own', ['Reject']],
    ['auditor', 'You are not among those', []],
    ['reader', 'needs the role approve', []],
  ])('%s is told why it is not theirs, and offered what is left', async (name, why, left) => {
    const { id } = await ask(await belay.upload(paying({}, { approvers: ['ops', 'finance'] })))
    const page = await open(`#/approvals/${id}`, name)
    await page.getByText(why).waitFor()
    expect(await offered(page.getByRole('article'))).toEqual(left)
  })

  test("a tenant's admin sees whose a run is, forks into its thread, and is not offered the operator's work", async () => {
    const graph = await belay.upload({ nodes: { draft: { type: 'agent', prompt: 'Write' } } })
    const headers = { 'belay-user': 'u1', 'belay-tenant': 'acme' }
    const { id } = await as('portal').post('/v1/runs', { graph, thread: 'chat' }, headers)
    await belay.ended(id)
    const lesson = await belay.post('/v1/lessons', { graph, node: 'draft', rule: 'Name the week.' })
    await belay.sql(`update lessons set tenant = 'acme' where id = $1`, [lesson.id])

    const page = await open(`#/runs/${id}?view=events`, 'acme-admin')
    await link(page, 'tenant:acme/user:u1').waitFor()
    await page.getByText('Run queued by u1 of acme (via portal)').waitFor()
    await button(page, 'Fork').click()
    await page.getByLabel('Continue the thread').check()
    await button(page, 'Start the fork').click()
    await page.getByText('Forked from').waitFor()
    expect(await belay.sql('select extends_thread from runs where id = $1', [runIdOf(page)])).toEqual([
      { extends_thread: true },
    ])

    for (const [hash, shown, withheld] of [
      [`lessons?graph=${graph}`, 'Only for acme', 'Reword'],
      ['graphs', graph, 'New graph'],
      [`graphs/${graph}`, 'Only the operator may edit', 'Save'],
      ['evals', 'The operator starts them', 'New eval'],
    ]) {
      await page.goto(`${belay.url}/#/${hash}`)
      await page.getByText(shown).last().waitFor()
      expect(await page.getByText(withheld, { exact: true }).count(), withheld).toBe(0)
    }
  })

  test('on a phone, markup stays text, hidden characters show, and exactly that is approved', async () => {
    const body = `<img src=x onerror="document.title='run'"> [a](javascript:1) a\u202Eb ${'W'.repeat(300)}`
    const { runId } = await ask(await belay.upload(paying({ body })))
    const page = await open(`#/approvals?runId=${runId}`, 'approver', { viewport: PHONE })
    const card = page.getByRole('article')
    await card.getByText('pay is irreversible').waitFor()
    expect(await card.innerText()).toContain(body.replace('\u202E', 'U+202E'))
    expect(await card.locator('img, a').count()).toBe(0)
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width)
    await button(card, 'Approve').click()
    await endsAs(card, 'Approved')
    expect((await belay.ended(runId)).nodes.pay.output).toEqual({ body })
  })

  test('a gate in a subgraph shows the evidence from inside and around it, and is rejected by keyboard', async () => {
    const checked = (value, expected) => ({ type: 'value', value, checks: [{ assert: 'output != ""', expected }] })
    const inner = await belay.upload({
      nodes: {
        draft: checked('${{ input.topic }}', 'a whole sentence'),
        ...paying({ body: '${{ nodes.draft }}' }).nodes,
      },
    })
    const report = { type: 'graph', graph: inner, input: { topic: '${{ nodes.topic }}' } }
    const { runId } = await ask(
      await belay.upload({
        nodes: { topic: checked('sales', 'a topic'), aside: { type: 'agent', prompt: 'Write' }, report },
      }),
    )
    const page = await open(`#/approvals?runId=${runId}`, 'auditor')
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
    await endsAs(page, 'Rejected')
    expect((await belay.approvals(runId))[0].decisions).toMatchObject([{ decision: 'reject', comment: 'Too short.' }])
  })

  test("with the role approve alone, a person sees a review's picture, saves its SVG, and answers with a file", async () => {
    const shop = new BelayClient({ url: belay.url, key: keyOf('shop') })
    const svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>'
    const input = {
      scan: await shop.uploadFile(picture(640, 400), { name: 'scan.png' }),
      logo: await shop.uploadFile(svg, { name: 'logo.svg', type: 'image/svg+xml' }),
    }
    const schema = { type: 'object', required: ['id', 'name', 'type', 'size'] }
    await belay.upload({ nodes: { check: { type: 'approval', show: '${{ input }}', schema } } }, 'refunds')
    const { id, runId } = await ask('refunds', { by: 'shop', input })
    const page = await open(`#/approvals/${id}`, 'refunds-approver')
    await button(page, 'Enlarge scan.png').press('Enter')
    const enlarged = page.getByRole('dialog').getByRole('img', { name: 'scan.png' })
    expect(await enlarged.evaluate((image) => image.decode().then(() => image.naturalWidth))).toBe(640)
    await page.keyboard.press('Escape')
    await enlarged.waitFor({ state: 'detached' })
    // A dialog that has closed leaves the page a moment later.
    await expect.poll(() => page.getByRole('article').locator('img').count(), { timeout: 60_000 }).toBe(1)
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      button(page, 'Download logo.svg').press('Enter'),
    ])
    expect(download.suggestedFilename()).toBe('logo.svg')

    await page
      .getByLabel('Your answer')
      .setInputFiles({ name: 'signed.txt', mimeType: 'text/plain', buffer: Buffer.from('Signed.') })
    await button(page, 'Download signed.txt').waitFor()
    await button(page, 'Send answer').press('Enter')
    const { value } = (await belay.ended(runId)).nodes.check.output
    expect(await as('shop').get(`/v1/files/${value.id}`)).toBe('Signed.')
  })
})
