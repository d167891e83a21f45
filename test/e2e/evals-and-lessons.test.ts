// The pages of evals, lessons and stats in Chromium, on real Temporal and Postgres. The model is scripted.

import { beforeEach, describe, expect, test } from 'vitest'
import { formatUsd } from '../../core/values/figures.js'
import { eventually } from '../support/api-client.js'
import { useBelay } from '../support/belay.js'
import { ALL_ROLES, key } from '../support/keys.js'
import { skipBrowser, useConsole } from './browser.js'
import { button, link } from './page-parts.js'
import { loseReply, replyWasLost } from './presses.js'

const belay = useBelay({ keys: [key('ops', ALL_ROLES), key('ada', ['admin'])] })
const ops = { key: 'ops-secret' }
const DRAFT = 'nodes: { draft: { type: agent, prompt: Write } }'

beforeEach(() => {
  belay.script = () => 'Sales are up.'
})

describe.skipIf(skipBrowser)('in a browser', () => {
  const open = useConsole(belay)

  test('an eval is started, and run again, once despite a lost reply, on a worse version, which its comparison follows', async () => {
    const graph = await belay.upload(DRAFT)
    const page = await open(`#/evals?graph=${graph}`, ops)
    await button(page, 'New eval').press('Enter')
    await button(page, 'Start the eval').press('Enter')
    await page.getByText(/Trials passed\s*3 of 3/).waitFor()

    await belay.upload(`${DRAFT}\noutput: "\${{ int(nodes.draft) }}"`, graph)
    let release
    const held = new Promise((resolve) => (release = resolve))
    belay.script = () => held.then(() => 'Sales are up.')
    await loseReply(page, `/v1${new URL(page.url()).hash.slice(1)}/rerun`)
    await button(page, 'Run again').press('Enter')
    await button(page, 'Run 3 trials').press('Enter')
    await replyWasLost(page)
    await button(page, 'Run 3 trials').press('Enter')
    await page.getByText('The two have no finished case in common.').waitFor()
    release()
    expect(await belay.all(`/v1/evals?graph=${graph}`)).toHaveLength(2)
    await page.getByText('Lower than the baseline, but too few cases to be sure', { exact: true }).waitFor()
    expect(await page.getByText('pass^1 went').innerText()).toMatch(/from 100% to 0% over 1 shared case.*take 4 cases/)
  })

  test('an admin accepts a lesson, and a stale page does not revive one that was reworded and retired', async () => {
    const graph = await belay.upload(DRAFT)
    const propose = (rule) => belay.post('/v1/lessons', { graph, node: 'draft', rule })
    const [fresh, stale] = [await propose('Name the week.'), await propose('Be brief.')]
    const page = await open('#/graphs', { key: 'ada-secret' })
    await link(page, 'Lessons').press('Enter')
    await button(page.getByRole('article', { name: fresh.rule }), 'Accept').press('Enter')
    await page.getByText('accepted by ada').waitFor()

    await belay.post(`/v1/lessons/${stale.id}/accept`, { rule: 'Be rude.' })
    await belay.post(`/v1/lessons/${stale.id}/retire`)
    await button(page, 'Accept').press('Enter')
    await page.getByRole('article', { name: 'Be rude.' }).getByText('has changed since you read it').waitFor()
    expect((await belay.get(`/v1/lessons/${stale.id}`)).status).toBe('retired')
  })

  test("stats count learning in the total, and a version's bar is its success rate", async () => {
    const failing = 'learn: true\nnodes: { draft: { type: agent, prompt: Write, checks: [{ assert: "false" }] } }'
    const { graph } = await belay.run(failing)
    await belay.upload(DRAFT, graph.name)
    await belay.ended((await belay.post('/v1/runs', { graph: graph.name })).id)
    const stats = () => belay.get(`/v1/graphs/${graph.name}/stats`)
    await eventually(async () => (await stats()).learningCostUsd > 0)
    const total = formatUsd((await stats()).costPerSuccessUsd)

    const page = await open(`#/graphs/${graph.name}?tab=stats`, ops)
    await page.getByText(`${total} in all`).waitFor()
    const bars = page.locator('.chart', { hasText: 'Success rate, and' }).getByRole('listitem')
    const widths = await bars.evaluateAll((all) => all.map((bar) => bar.querySelector('.meter span')?.style.width))
    expect(widths).toEqual(['100%', undefined])
    expect(await bars.first().innerText()).toContain('(live)')
  })
})
