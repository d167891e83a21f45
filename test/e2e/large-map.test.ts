// Timings are printed and never asserted. What is asserted is what keeps them low: a page of bounded size.

import { describe, expect, test } from 'vitest'
import { useBelay } from '../support/belay.js'
import { skipBrowser, useConsole } from './browser.js'

const ITEMS = 1000
/** The fullest view has just under 1,000. */
const MOST_ELEMENTS = 1200
const PATIENCE_MS = 300_000

const GRAPH = `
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
const WITH_CALLS = GRAPH.replace(/type: value, value: ("[^"]+")/, 'type: tool, tool: echo, args: { row: $1 }')

function watchPage() {
  const seen = { frames: [], longTasks: [], elements: 0 }
  window.seen = seen
  new PerformanceObserver((list) => seen.longTasks.push(...list.getEntries().map(({ duration }) => duration))).observe({
    type: 'longtask',
  })
  const all = document.getElementsByTagName('*')
  const frame = (last) =>
    requestAnimationFrame((now) => {
      if (last !== undefined) seen.frames.push(now - last)
      seen.elements = Math.max(seen.elements, all.length)
      frame(now)
    })
  frame()
}

/** Gives a function that says how long the page has been watched, and how much processor time it has used since. */
async function watchProcessor(page) {
  const session = await page.context().newCDPSession(page)
  await session.send('Performance.enable', { timeDomain: 'threadTicks' })
  const started = Date.now()
  return async () => {
    const { metrics } = await session.send('Performance.getMetrics')
    const busy = metrics.find(({ name }) => name === 'TaskDuration').value
    return { watchedMs: Date.now() - started, processorMs: Math.round(1000 * busy) }
  }
}

describe.skipIf(skipBrowser)('a map of 1,000 items', () => {
  const echo = { name: 'echo', description: 'Echoes.', input: { type: 'object' }, risk: 'read', run: (args) => args }
  const belay = useBelay({ tools: [echo] })
  const open = useConsole(belay)

  test('is followed live in a small page, and its one failure is found', { timeout: PATIENCE_MS }, async () => {
    const rows = Array.from({ length: ITEMS }, (_, index) => index)
    const { id } = await belay.run(process.env.MEASURE ? WITH_CALLS : GRAPH, { rows })
    const page = await open(`#/runs/${id}?node=rows`)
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
