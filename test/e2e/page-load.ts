// How much a page has to do while it is watched.

export function watchPage() {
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
export async function watchProcessor(page) {
  const session = await page.context().newCDPSession(page)
  await session.send('Performance.enable', { timeDomain: 'threadTicks' })
  const started = Date.now()
  return async () => {
    const { metrics } = await session.send('Performance.getMetrics')
    const busy = metrics.find(({ name }) => name === 'TaskDuration').value
    return { watchedMs: Date.now() - started, processorMs: Math.round(1000 * busy) }
  }
}
