import { describe, expect, test } from 'vitest'
import { agent, belay, keyOf, look, pay } from '../support/origin-belay.js'
import { skipBrowser, useConsole } from './browser.js'
import { button, link } from './page-parts.js'

describe.skipIf(skipBrowser)('in a browser', () => {
  const open = useConsole(belay)

  test('a card warns of a value from nowhere, and a rule against it can then be tried', async () => {
    const work = agent([[look('A-7')], [pay({ order: 'A-7', sku: 'S-9', amount: 100 })]], {
      prompt: '${{ input.order }}',
    })
    const [gate] = await belay.pending(await belay.start({ nodes: { work } }, { order: 'A-7' }))
    const page = await open(`#/approvals/${gate.id}`, { key: keyOf('ops') })
    await page.getByText('From nowhere: 100 (amount)').waitFor()
    expect(await page.getByRole('article').innerText()).toContain('from the result of get_order, at lines[0].sku')

    await belay.decide(gate, 'reject')
    await link(page, 'Rules').click()
    await page.getByLabel('Tool').fill('refund')
    await page.getByLabel('Require').fill('input.amount')
    await button(page, 'Try it on past runs').click()
    await page.getByText('a rule sees only').waitFor()
    await page.getByLabel('Require').fill('calls.exists(c, args.amount <= c.result.total)')
    await button(page, 'Try it on past runs').click()
    await page.getByText('It would have stopped 1 of 1 call in 1 run.').waitFor()
    expect(await page.getByRole('table').innerText()).toMatch(/"amount":100[\s\S]*Rejected/)
  })
})
