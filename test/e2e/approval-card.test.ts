// An approval's card: what it shows, what it offers, and that a press decides only what was read.

import { describe, expect, test } from 'vitest'
import { repliesIn } from '../support/agent-script.js'
import { askToRefund, belay, KEYS, refund, reserve, slow } from '../support/order-belay.js'
import { PHONE, skipBrowser, useConsole } from './browser.js'
import { button, endsAs, link } from './page-parts.js'
import { pressAndStopTime, strayPress, watchPosts } from './presses.js'

const TWO_VOTES = { gate: { approvals: 2 } }
const bobEdits = (approval, args) => belay.as(KEYS.bob).decide(approval, 'edit', { args })

describe.skipIf(skipBrowser)('in a browser', () => {
  const open = useConsole(belay)
  const show = ({ id }) => open(`#/approvals/${id}`, { key: KEYS.ann })
  const textOf = (page) => page.getByRole('article').innerText()
  const headingOf = (page, name) => page.getByRole('heading', { name }).waitFor()

  test.each([
    ['Rejected', (approval) => belay.decide(approval, 'reject')],
    ['Skipped', (approval) => belay.decide(approval, 'respond', { value: 'by hand' })],
    ['Cancelled', ({ runId }) => belay.post(`/v1/runs/${runId}/cancel`)],
  ])('a card that reads %s says that its tool was not called', async (ending, close) => {
    const approval = await askToRefund(10)
    await close(approval)
    const page = await show(approval)
    await endsAs(page, ending)
    await headingOf(page, 'refund was not called with this')
    expect(await textOf(page)).not.toMatch(/will be called|answered/i)
  })

  test('so does one that has expired', async () => {
    const id = await belay.start({
      nodes: { pay: { type: 'tool', tool: 'refund', args: { amount: 10 }, gate: { timeout: '1s' } } },
    })
    await belay.ended(id)
    const page = await show((await belay.approvals(id))[0])
    await endsAs(page, 'Expired')
    await headingOf(page, 'refund was not called with this')
  })

  test('Reject promises a redraft only where there is one', async () => {
    const pay = { type: 'tool', tool: 'refund', args: { amount: '${{ nodes.amount }}' } }
    for (const [more, hint] of [
      [{}, 'The node fails'],
      [{ onReject: { back: 'amount', max: 1 } }, 'The work is sent back'],
    ]) {
      const id = await belay.start({ nodes: { amount: { type: 'value', value: 10 }, pay: { ...pay, ...more } } })
      const page = await show((await belay.pending(id))[0])
      await button(page, 'Reject').click()
      expect(await page.locator('form').innerText()).toContain(hint)
    }
  })

  test('"It did not happen" does not read as an approval, on the card or among the events', async () => {
    slow.behave = () => new Promise(() => {})
    const id = await belay.start({ nodes: { act: { type: 'tool', tool: 'slow' } } })
    await belay.decideNext(id)
    const page = await show((await belay.pending(id))[0])
    slow.reset()
    await button(page, 'It did not happen').click()
    await button(page, 'Confirm').click()
    await page.getByText('ann said that it did not happen').waitFor()
    expect(await textOf(page)).not.toMatch(/approved/i)
    await link(page, 'Follow the run').click()
    await link(page, 'Events').click()
    await page.getByText('ann said that it did not happen').waitFor()
  })

  test("a router's escalation asks for a branch, and offers no way round that", async () => {
    const value = { type: 'value', value: 1 }
    const route = { type: 'router', routes: [{ if: 'input.large', to: 'pay' }], default: 'escalate' }
    const id = await belay.start({ nodes: { route, pay: value } }, { large: false })
    const page = await show((await belay.pending(id))[0])
    await button(page, 'Other choices').click()
    expect(await page.locator('article footer button').allInnerTexts()).toEqual(['Choose a branch', 'Let it fail'])
    await button(page, 'Choose a branch').click()
    await page.getByLabel('Branch').selectOption({ label: 'pay' })
    await button(page, 'Take this branch').click()
    await endsAs(page, 'Branch chosen')
    expect((await belay.ended(id)).nodes.pay.status).toBe('succeeded')
  })

  test('a second try shows how the first one failed', async () => {
    refund.behave = () => {
      throw new Error('HTTP 502')
    }
    const first = await askToRefund(10)
    await belay.decide(first)
    await belay.ended(first.runId)
    await belay.post(`/v1/runs/${first.runId}/retry`, {})
    const page = await show((await belay.pending(first.runId))[0])
    await button(page, 'Call it again').waitFor()
    expect(await textOf(page)).toMatch(/The last try failed, and may have taken effect\s.*HTTP 502/)
  })

  test('a twin shows the earlier result, and can take it', async () => {
    refund.behave = () => ({ receipt: 'R-1' })
    const pay = { type: 'tool', tool: 'refund', args: { amount: 10 } }
    const id = await belay.start({ nodes: { first: pay, second: { ...pay, needs: ['first'] } } })
    await belay.decideNext(id)
    const page = await show((await belay.pending(id))[0])
    await page.getByText('R-1').waitFor()
    await button(page, 'Use the earlier result').click()
    await button(page, 'Go on without calling').click()
    await endsAs(page, 'Earlier result used')
    expect((await belay.ended(id)).nodes.second.output).toEqual({ receipt: 'R-1' })
    expect(refund.calls).toHaveLength(1)
  })

  test('every voter is named, and the name on a raw signal is only a remark', async () => {
    const approval = await askToRefund(10, { gate: { approvals: 2 } })
    await belay.as(KEYS.bob).decide(approval)
    const signal = { approvalId: approval.id, decision: 'approve', by: 'ann' }
    await belay.temporal.workflow.getHandle(approval.runId).signal('decision', signal)
    const page = await show(approval)
    await endsAs(page, 'Approved')
    expect(await textOf(page)).toMatch(/bob approved.*temporal approved.*signed “ann”/s)
  })

  test('a card warns of a value from nowhere', async () => {
    reserve.behave = () => ({ total: 42.5, lines: [{ sku: 'S-9' }] })
    const calls = [
      { name: 'reserve', args: {} },
      { name: 'refund', args: { amount: 100, note: 'S-9' } },
    ]
    belay.script = (request) => (repliesIn(request) < 2 ? { calls: [calls[repliesIn(request)]] } : 'Done.')
    const [gate] = await belay.pending(
      await belay.start({ nodes: { work: { type: 'agent', prompt: 'Go', tools: ['*'] } } }),
    )
    const page = await show(gate)
    await page.getByText('From nowhere: 100 (amount)').waitFor()
    expect(await textOf(page)).toContain('from the result of reserve, at lines[0].sku')
  })

  /** With `deaf`, the page hears of no change until it sends a decision. */
  async function showListed({ runId }, { deaf = false } = {}) {
    const page = await open('#/graphs', { key: KEYS.ann })
    const json = await belay.get(`/v1/approvals?runId=${runId}`)
    if (deaf) await page.route(/\/v1\/approvals\?/, (route) => route.fulfill({ json }))
    await page.goto(`${belay.url}/#/approvals?runId=${runId}`)
    await button(page, 'Approve').waitFor()
    return page
  }

  test('an open card shows what someone else has changed, and offers no decision until that is read', async () => {
    const approval = await askToRefund(900, TWO_VOTES)
    const page = await showListed(approval)
    await bobEdits(approval, { amount: 9000 })
    await page.getByText('bob has changed the arguments').waitFor()
    expect(await page.locator('article footer').innerText()).toMatch(/amount\s+Was\s+900\s+Now\s+9000/)
    expect(await button(page, 'Approve').count()).toBe(0)

    await button(page, 'I have read the change').click()
    await button(page, 'Approve').click()
    await belay.ended(approval.runId)
    expect(refund.calls).toEqual([{ amount: 9000 }])
  })

  test('a card that has not heard of the edit approves nothing, and then shows it', async () => {
    const approval = await askToRefund(900, TWO_VOTES)
    const page = await showListed(approval, { deaf: true })
    await bobEdits(approval, { amount: 9000 })
    await button(page, 'Approve').click()
    await page.getByText('bob has changed the arguments').waitFor()
    expect(await belay.approvals(approval.runId)).toMatchObject([{ status: 'pending', decisions: [{ by: 'bob' }] }])
  })

  test.each([
    ['hears', false],
    ['does not hear', true],
  ])("an edit form that %s of another person's edit does not take it back", async (_, deaf) => {
    const approval = await askToRefund(900, TWO_VOTES)
    const page = await showListed(approval, { deaf })
    await button(page, 'Edit').click()
    await page.getByLabel('Note').fill('Late delivery')
    await bobEdits(approval, { amount: 90 })
    if (deaf) await button(page, 'Approve with edits').click()

    await button(page, 'I have read the change').click()
    expect(await page.getByLabel('Amount').inputValue()).toBe('90')
    await page.getByLabel('Note').fill('Late delivery')
    await button(page, 'Approve with edits').click()
    await page.getByText('Edited by ann').waitFor()
    expect((await belay.approvals(approval.runId))[0].args).toEqual({ amount: 90, note: 'Late delivery' })
  })

  test("an edit that the tool's schema changes is shown again before it runs", async () => {
    const approval = await askToRefund(900)
    const page = await showListed(approval)
    await button(page, 'Edit').click()
    await page.getByLabel('Note').fill('  Late  ')
    await button(page, 'Approve with edits').click()
    await button(page, 'I have read the change').click()
    expect(refund.calls).toEqual([])
    await button(page, 'Approve').click()
    await endsAs(page, 'Approved')
    await belay.ended(approval.runId)
    expect(refund.calls).toEqual([{ amount: 900, note: 'Late' }])
  })

  test('on a phone, the second tap after "Approve with edits" does not approve the next card', async () => {
    const pay = (amount) => ({ type: 'tool', tool: 'refund', args: { amount } })
    const id = await belay.start({ nodes: { one: pay(10), other: pay(20) } })
    await belay.pending(id, 2)
    const page = await open(`#/approvals?runId=${id}`, { key: KEYS.ann, viewport: PHONE })
    const posts = watchPosts(page)
    const [first, second] = [0, 1].map((index) => page.getByRole('article').nth(index))
    await second.getByText('started by ann').waitFor()
    await button(first, 'Edit').click()
    await first.getByLabel('Amount').fill('5')

    await pressAndStopTime(page, button(first, 'Approve with edits'))
    await endsAs(first, 'Approved')
    await strayPress(button(second, 'Approve'))
    expect(await posts()).toEqual(['decision'])

    await page.clock.resume()
    await button(second, 'Approve').click()
    await belay.ended(id)
    expect(refund.calls).toHaveLength(2)
  })

  test('a double click on Reject does not send the form that it opens', async () => {
    const { id } = await askToRefund(10)
    const page = await open(`#/approvals/${id}`, { key: KEYS.ann })
    const posts = watchPosts(page)
    await pressAndStopTime(page, button(page, 'Reject'))
    await page.getByLabel('Comment').waitFor()
    await strayPress(button(page, 'Reject'))
    expect(await posts()).toEqual([])
  })

  test("a double click on a lesson's Accept does not retire it", async () => {
    const graph = await belay.upload('nodes: { draft: { type: agent, prompt: Write } }')
    await belay.post('/v1/lessons', { graph, node: 'draft', rule: 'Name the week.' })
    const page = await open(`#/lessons?graph=${graph}`, { key: KEYS.ann })
    const posts = watchPosts(page)
    await pressAndStopTime(page, button(page, 'Accept'))
    await page.getByText('accepted by ann').waitFor()
    await strayPress(button(page, 'Retire'))
    expect(await posts()).toEqual(['accept'])
  })

  test('Enter decides nothing from a field, nor when it is held down', async () => {
    const { id } = await askToRefund(10)
    const page = await open(`#/approvals/${id}`, { key: KEYS.ann })
    const posts = watchPosts(page)
    await button(page, 'Edit').click()
    await page.getByLabel('Amount').focus()
    await page.keyboard.down('Enter')
    await button(page, 'Approve with edits').focus()
    await page.keyboard.down('Enter')
    await page.keyboard.up('Enter')
    expect(await posts()).toEqual([])

    await page.keyboard.press('Enter')
    await endsAs(page, 'Approved')
  })
})
