/** With the page's clock stopped, the next press comes at once after this one, however slow the machine is. */
export async function pressAndStopTime(page, target) {
  await target.click({ trial: true })
  await page.clock.pauseAt(Date.now() + 30_000)
  await target.click()
}

/** Presses wherever the button is now, as a finger would that was already on its way there. */
export const strayPress = (target) => target.click({ force: true })

/** What the page has asked the server to change. A press sends its request before a later one of the test's own. */
export function watchPosts(page) {
  const posts = []
  page.on('request', (request) => request.method() === 'POST' && posts.push(request.url().split('/').at(-1)))
  return async () => {
    await page.evaluate(() => fetch('/readyz').then(() => {}))
    return posts
  }
}

/** The next POST to this path is carried out, and its reply never reaches the page. */
export function loseReply(page, path) {
  let lost = false
  return page.route(
    ({ pathname, search }) => pathname === path && !search.includes('dryRun=true'),
    async (route) => {
      if (lost || route.request().method() !== 'POST') return route.continue()
      lost = true
      await route.fetch()
      await route.abort()
    },
  )
}

export const replyWasLost = (page) => page.getByText('It may or may not have gone through').waitFor()
