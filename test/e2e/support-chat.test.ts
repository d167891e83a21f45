// examples/support-chat as it ships, in Chromium. The model is scripted.

import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startShop } from '../../examples/support-chat/shop.js'
import { call, inTurn, latch } from '../support/agent-script.js'
import { slowly } from '../support/chat-belay.js'
import { useExample } from '../support/examples.js'
import { skipBrowser, useConsole } from './browser.js'

describe.skipIf(skipBrowser)('the support chat', () => {
  const shop = {}
  const belay = useExample('support-chat', 'support', () => {
    shop.refunds = mkdtempSync(join(tmpdir(), 'belay-refunds-'))
    return { env: { SHOP_KEY: 'shop-secret', SUPERVISOR_KEY: 'supervisor-secret', REFUNDS: shop.refunds } }
  })
  beforeAll(async () => {
    shop.server = await startShop({ port: 0, belayUrl: belay.url, key: 'shop-secret' })
    shop.url = `http://127.0.0.1:${shop.server.address().port}`
  })
  afterAll(() => {
    shop.server?.close().closeAllConnections()
    rmSync(shop.refunds, { recursive: true, force: true })
  })
  const open = useConsole(shop)

  async function signIn(customer) {
    const page = await open('')
    await page.getByRole('button', { name: customer }).click()
    const write = async (text) => {
      await page.getByLabel('Message').fill(text)
      await page.getByRole('button', { name: 'Send' }).click()
    }
    const shows = (lines) =>
      expect.poll(() => page.getByRole('log').locator('p').allTextContents(), { timeout: 60_000 }).toEqual(lines)
    return { page, write, shows }
  }

  test('a customer reloads in mid-reply, writes again while the refund waits, and gets its result', async () => {
    const held = latch()
    belay.script = inTurn(
      call('list_orders'),
      () => slowly('You have a kettle', held, ' and a teapot.'),
      call('ask_user', { question: 'Which one?' }),
      { text: 'I will ask a supervisor.', ...call('refund', { order: 'A-100', reason: 'It leaks.' }) },
      call('ask_user', { question: 'Which day?' }),
      'Your $40 are on their way.',
      'We open at nine.',
      'Hello.',
    )
    const { page, write, shows } = await signIn('customer-1')
    await write('What did I buy?')
    await shows(['What did I buy?', 'list_orders: done', 'You have a kettle'])
    await page.reload()
    await shows(['What did I buy?', 'list_orders: done', 'You have a kettle'])
    held.open()
    const first = ['What did I buy?', 'list_orders: done', 'You have a kettle and a teapot.']
    await shows(first)

    await write('One leaks.')
    await page.getByLabel('Which one?').fill('The kettle')
    await page.getByRole('button', { name: 'Answer' }).click()
    const second = [...first, 'One leaks.', 'Which one? – The kettle', 'I will ask a supervisor.']
    await shows([...second, 'refund: waiting for a supervisor'])
    await write('When do you open?')
    await page.getByLabel('Which day?').fill('Friday')

    expect(readdirSync(shop.refunds)).toEqual([])
    await belay.restartApi()
    await belay.decide((await belay.all('/v1/approvals?mine=true'))[0])
    const third = [...second, 'refund: done', 'When do you open?']
    await shows([...third, 'Your $40 are on their way.'])
    // The question is no longer in the last message.
    await page.getByRole('button', { name: 'Answer' }).click()
    await shows([...third, 'Which day? – Friday', 'We open at nine.', 'Your $40 are on their way.'])
    expect(readdirSync(shop.refunds)).toEqual(['A-100'])

    const other = await signIn('customer-2')
    await other.write('Hi')
    await other.shows(['Hi', 'Hello.'])
    expect(JSON.stringify(belay.model.requests.at(-1).messages)).not.toContain('kettle')
  })
})
