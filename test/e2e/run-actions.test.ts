// What a run's page can do to the run: undo, fork, retry and pause.

import { describe, expect, test } from 'vitest'
import {
  askToRefund,
  belay,
  fails,
  inTurn,
  KEYS,
  notify,
  release,
  reserve,
  reservedAndReleased,
  unpack,
} from '../support/order-belay.js'
import { PHONE, skipBrowser, useConsole } from './browser.js'
import { button, endsAs, link, runIdOf, runIs } from './page-parts.js'
import { loseReply, replyWasLost, watchPosts } from './presses.js'

const rowsOf = async (page, name) => {
  const rows = page.getByRole('list', { name, exact: true }).getByRole('listitem')
  await rows.first().waitFor()
  return (await rows.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim())
}

describe.skipIf(skipBrowser)('in a browser', () => {
  const open = useConsole(belay)

  test('on a phone, Undo says what it will undo and what will stand, and the page follows it', async () => {
    const { id } = await belay.run(inTurn('reserve', 'pack', 'notify'))
    const page = await open(`#/runs/${id}`, { key: KEYS.ann, viewport: PHONE })
    await link(page, '3 standing').click()
    await button(page, 'Undo').click()
    expect(await rowsOf(page, 'Will be undone')).toEqual(['pack item: rope Stands', 'reserve item: rope Stands'])
    expect(await rowsOf(page, 'Will stand')).toEqual(['notify item: rope Stands: has no undo'])
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width)
    expect(unpack.calls).toEqual([])

    await button(page, 'Undo 2 effects').click()
    await page.getByRole('listitem').filter({ hasText: 'reserve' }).getByText('Undone').waitFor()
    await button(page, 'Fork').waitFor()
    expect(await rowsOf(page, 'Effects')).toEqual([
      'reserve item: rope Undone',
      'pack item: rope Undone',
      'notify item: rope Stands: has no undo',
    ])
    expect([unpack.calls, release.calls]).toEqual([[{ item: 'rope' }], [{ item: 'rope' }]])
    await button(page, 'Undo').waitFor({ state: 'detached' })
  })

  test('an undo that was started elsewhere fails, and is settled from the open page of the ended run', async () => {
    fails(release, 'The warehouse is closed')
    const { id } = await belay.run(inTurn('reserve'))
    const page = await open(`#/runs/${id}?view=effects`, { key: KEYS.ann })
    await button(page, 'Undo').waitFor()
    await belay.post(`/v1/runs/${id}/undo`)
    await page.getByText('Stands: its undo failed').waitFor()
    await page.getByText('Undoing', { exact: true }).waitFor()
    expect(await page.getByRole('button', { name: /^(Undo|Fork)$/ }).count()).toBe(0)

    await link(page, 'Review').click()
    await page.getByRole('article').getByText('The warehouse is closed').first().waitFor()
    await button(page, 'It was undone by hand').click()
    await button(page, 'Record it as undone').click()
    await page.getByRole('list', { name: 'Effects' }).getByText('Undone').waitFor()
    await page.getByText('Undoing', { exact: true }).waitFor({ state: 'detached' })
  })

  test.each([
    ['They still stand', 1],
    ['They were reversed', 2],
  ])('the form lists them, and takes the answer "%s"', async (answer, calls) => {
    const { id, request } = await reservedAndReleased()
    const page = await open(`#/runs/${id}?node=${request.from}`, { key: KEYS.ann })
    await button(page, 'Fork').click()
    await page.getByRole('list', { name: 'Effects that may no longer stand' }).getByText('reserve').waitFor()
    await page.getByLabel(answer).check()
    await button(page, 'Start the fork').click()
    await page.waitForURL((url) => !url.hash.includes(id))
    expect(await belay.settled(runIdOf(page))).toMatchObject({ status: 'succeeded', forkedFrom: id })
    expect(reserve.calls).toHaveLength(calls)
  })

  test.each([
    ['Use the earlier result', 'Go on without calling', 'Earlier result used', 1],
    ['Call it again', 'Make the call', 'Approved again', 2],
  ])('without an answer, a card shows the earlier result and offers "%s"', async (choice, confirm, ending, calls) => {
    reserve.behave = () => ({ shelf: 'B-7' })
    const { id, request } = await reservedAndReleased()
    const fork = await belay.post(`/v1/runs/${id}/fork`, request)
    const page = await open(`#/approvals?runId=${fork.id}&kind=repeat`, { key: KEYS.ann })
    await page.getByText('B-7').waitFor()
    await button(page, choice).click()
    await button(page, confirm).click()
    await endsAs(page, ending)
    expect((await belay.ended(fork.id)).status).toBe('succeeded')
    expect(reserve.calls).toHaveLength(calls)
  })

  test("a fork's input is changed in a form, and pressing again after a lost reply starts no second fork", async () => {
    const input = { type: 'object', properties: { city: { type: 'string' }, nights: { type: 'integer', default: 2 } } }
    const { id } = await belay.run(
      { input, nodes: { trip: { type: 'value', value: '${{ input }}' } } },
      { city: 'Rome' },
    )
    const page = await open(`#/runs/${id}`, { key: KEYS.ann })
    await loseReply(page, `/v1/runs/${id}/fork`)
    await button(page, 'Fork').press('Enter')
    await page.getByLabel('Change the input').check()
    await page.getByLabel('City').fill('Oslo')
    await button(page, 'Start the fork').press('Enter')
    await replyWasLost(page)
    await button(page, 'Start the fork').press('Enter')
    await page.getByText('Forked from').waitFor()
    expect(await belay.sql('select input from runs where forked_from = $1', [id])).toEqual([
      { input: { city: 'Oslo', nights: 2 } },
    ])
  })

  test('a limit that is emptied in Retry is lifted, and one that is no number is held back', async () => {
    const { id, error } = await belay.run({
      budget: { tokens: 5, usd: 1 },
      nodes: { draft: { type: 'agent', prompt: 'Write' } },
    })
    expect(error.code).toBe('budget_exceeded')
    const page = await open(`#/runs/${id}`, { key: KEYS.ann })
    await button(page, 'Retry').press('Enter')
    await page.getByLabel('Tokens').clear()
    await page.getByLabel('US dollars').fill('2,50')
    await button(page, 'Retry now').press('Enter')
    await page.getByText('Write decimals with a point').waitFor()
    await page.getByLabel('US dollars').fill('2.50')
    await button(page, 'Retry now').press('Enter')
    await runIs(page, 'Succeeded')
    expect((await belay.get(`/v1/runs/${id}`)).budget).toEqual({ usd: 2.5 })
  })

  test('a run that fails again after a Retry whose reply was lost is not retried by the second press', async () => {
    fails(notify, 'Nobody is there')
    const { id } = await belay.run(inTurn('notify'))
    const page = await open(`#/runs/${id}`, { key: KEYS.ann })
    await loseReply(page, `/v1/runs/${id}/retry`)
    await button(page, 'Retry').press('Enter')
    await button(page, 'Retry now').press('Enter')
    await replyWasLost(page)
    await belay.until(id, ({ attempt, status }) => attempt === 2 && status === 'failed')
    await page.reload()
    await button(page, 'Retry').press('Enter')
    await button(page, 'Retry now').press('Enter')
    await page.getByText('Your earlier press had gone through').waitFor()
    expect((await belay.get(`/v1/runs/${id}`)).attempt).toBe(2)

    notify.reset()
    await button(page, 'Retry now').press('Enter')
    await runIs(page, 'Succeeded')
  })

  test('a slow double click on Pause does not resume the run', async () => {
    const { runId } = await askToRefund(10)
    const page = await open(`#/runs/${runId}`, { key: KEYS.ann })
    const posts = watchPosts(page)
    await button(page, 'Pause').click()
    await runIs(page, 'Paused')
    await button(page, 'Resume').click({ trial: true })
    await page.mouse.down({ clickCount: 2 })
    await page.mouse.up({ clickCount: 2 })
    expect(await posts()).toEqual(['pause'])
  })
})
