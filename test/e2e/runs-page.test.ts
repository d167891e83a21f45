// The list of runs in Chromium, on real Temporal and Postgres. The model is scripted.

import { describe, expect, test } from 'vitest'
import { agentGraph } from '../support/agent-script.js'
import { spyTool, useBelay } from '../support/belay.js'
import { final, tool } from '../support/shop.js'
import { PHONE, skipBrowser, useConsole } from './browser.js'
import { button, link } from './page-parts.js'

const SHIP = { nodes: { ship: tool('ship', { order: '${{ input.order }}' }) } }

const rowsOf = (page) => page.locator('tbody tr')

async function showsRows(page, count) {
  await page.waitForFunction((count) => document.querySelectorAll('tbody tr').length === count, count)
  return rowsOf(page).allInnerTexts()
}

describe.skipIf(skipBrowser)('in a browser', () => {
  const ship = spyTool('ship', 'read')
  const belay = useBelay({ tools: [ship.definition] })
  const open = useConsole(belay)

  async function failedOrders(...orders) {
    ship.behave = ({ order }) => Promise.reject(final(order === 'X' ? 'The address is wrong' : `No stock for ${order}`))
    const graph = await belay.upload(SHIP)
    const submit = ([order, customer]) => belay.post('/v1/runs', { graph, input: { order }, metadata: { customer } })
    const ids = (await Promise.all(orders.map(submit))).map(({ id }) => id)
    await Promise.all(ids.map(belay.ended))
    ship.reset()
    return { graph, ids }
  }

  test('on a phone, rows tell runs apart, and the keyboard finds one by text and metadata', async () => {
    const { graph, ids } = await failedOrders(['A-1042', 'acme'], ['<b>B-1042', 'globex'], ['C-7', 'acme'])
    await belay.ended((await belay.post(`/v1/runs/${ids[2]}/fork`, { from: 'ship' })).id)
    const page = await open(`#/runs?graph=${graph}`, { viewport: PHONE })
    expect((await showsRows(page, 4))[0]).toMatch(/Fork\s+order: C-7\s+customer: acme\s+Succeeded/)

    await page.getByLabel('Search runs').focus()
    await page.keyboard.type('1042')
    await page.keyboard.press('Enter')
    await showsRows(page, 2)
    await button(page, 'Filters').press('Enter')
    await page.getByLabel('Metadata name').fill('customer')
    await page.keyboard.press('Tab')
    await page.keyboard.type('globex')
    await page.keyboard.press('Enter')
    const [row] = await showsRows(page, 1)
    expect(row).toMatch(/order: <b>B-1042\s+customer: globex\s+ship: .*No stock for <b>B-1042\s+Failed/)
    expect(row).toContain(ids[1].slice(0, 8))
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width)

    await button(page, 'Remove the filter customer: globex').press('Enter')
    await showsRows(page, 2)
    await page.getByLabel('To', { exact: true }).fill('2020-01-01')
    await page.getByText('No runs match these filters').waitFor()
    await link(page, 'Clear filters').press('Enter')
    await showsRows(page, 4)
    expect(await page.getByLabel('Search runs').inputValue()).toBe('')
  })

  test('a group of failures leads to its runs, and to a retry of those that it counted', async () => {
    const { graph, ids } = await failedOrders(['A-1', 'acme'], ['B-22', 'acme'], ['C-3', 'globex'], ['X', 'acme'])
    const page = await open(`#/runs?graph=${graph}&metadata.customer=acme`)
    await link(page, 'Failures by cause').click()
    await link(page, '2 runs').click()
    await button(page, 'Remove the filter One cause of failure').waitFor()
    expect((await showsRows(page, 2)).join()).not.toContain('address')
    await page.goBack()

    const group = page.getByRole('listitem').filter({ hasText: 'No stock for …' })
    await button(group, 'Retry').press('Enter')
    await button(page, 'Retry 2 runs').press('Enter')
    await page.getByText('Retried 2 runs').waitFor()
    await group.waitFor({ state: 'detached' })
    expect((await Promise.all(ids.map(belay.ended))).map(({ attempt }) => attempt)).toEqual([2, 2, 1, 1])
  })

  test('Back and the link to the list return to the filters, the pages shown, the place and the row', async () => {
    const { id } = await belay.run({ nodes: { one: { type: 'value', value: 1 } } }, 'many')
    await belay.sql(
      `insert into runs (id, origin, graph, version, program, caller, idempotency_scope, owner, submitter, input, metadata, budget,
         admitted, state, summarised_attempt)
       select 'copy' || n, 'copy' || n, graph, version, program, caller, '', owner, submitter, input, metadata, budget,
         admitted, state, attempt from runs, generate_series(1, 79) as n where id = $1`,
      [id],
    )
    const page = await open('#/runs?q=many')
    await button(page, 'Show more').press('Enter')
    await showsRows(page, 80)
    const row = rowsOf(page).nth(65).getByRole('link')
    await row.scrollIntoViewIfNeeded()
    const top = await page.evaluate(() => scrollY)
    expect(top).toBeGreaterThan(2000)

    const upToList = () => page.getByRole('main').getByRole('link', { name: 'Runs', exact: true }).click()
    for (const goBack of [() => page.goBack(), upToList]) {
      await row.press('Enter')
      await page.getByRole('status', { name: 'Run status' }).waitFor()
      await goBack()
      await showsRows(page, 80)
      expect(await page.evaluate(() => [location.hash, scrollY])).toEqual(['#/runs?q=many', top])
      expect(await row.evaluate((each) => each === document.activeElement)).toBe(true)
    }
  })

  test('a bulk retry needs a filter, and takes only the runs that it has shown', async () => {
    belay.script = () => ({ status: 503 })
    const graph = { name: 'brittle', ...agentGraph({ retry: { attempts: 1 } }) }
    const shown = await belay.run(graph)
    const page = await open('#/runs')
    await button(page, 'Retry failed runs').click()
    await button(page, 'Find runs').click()
    await page.getByRole('alert').filter({ hasText: 'Choose a graph' }).waitFor()
    await page.getByLabel('Error', { exact: true }).selectOption('model_failed')
    await button(page, 'Find runs').click()
    await page.getByRole('list', { name: 'Will be retried' }).waitFor()

    const later = await belay.run(graph)
    belay.script = () => 'ok'
    await button(page, 'Retry 1 run').click()
    await page.getByText('Retried 1 run').waitFor()
    expect(await Promise.all([shown.id, later.id].map(belay.ended))).toMatchObject([{ output: 'ok' }, { attempt: 1 }])
  })
})
