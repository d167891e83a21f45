import { chromium } from 'playwright-core'
import { afterAll, afterEach, beforeAll, expect, inject } from 'vitest'

const QUIET = ['--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync']

export const DESKTOP = { width: 1360, height: 850 }
export const PHONE = { width: 390, height: 800 }

const found = inject('chromium')

/** The set-up has said why. CI must not pass by skipping, so there the tests fail instead. */
export const skipBrowser = 'problem' in found && process.env.CI !== 'true'

function launchBrowser() {
  if ('problem' in found) throw new Error(found.problem)
  return chromium.launch({
    executablePath: inject('headlessShell') ?? found.program,
    args: [...QUIET, '--disable-gpu'],
  })
}

/** Takes away all that a test has left in a page. Says whether that could be done. */
async function wipe(page, url) {
  const context = page.context()
  // A clock that a test has replaced cannot be put back.
  if (context.pages().length > 1 || !(await page.evaluate(() => String(Date.now).includes('[native code]'))))
    return false
  for (const event of ['pageerror', 'console', 'request']) page.removeAllListeners(event)
  await page.unrouteAll({ behavior: 'ignoreErrors' })
  // This has the console's storage, and no script that could write to it again.
  await page.goto(`${url}/healthz`)
  await page.evaluate(() => [localStorage.clear(), sessionStorage.clear()])
  await Promise.all([context.clearCookies(), page.emulateMedia({ colorScheme: 'light' }), page.mouse.move(0, 0)])
  return true
}

/**
 * Gives `open(hash, { key, viewport })`, which shows the built console in an empty browser profile, signed in with `key`.
 * A test fails if a page throws, breaks its content security policy or asks another host for anything,
 * other than those that `otherOrigins` gives.
 */
export function useConsole(belay, otherOrigins = () => []) {
  let browser = null
  // A page that has compiled the console already opens it in less than half the time, so one is kept for the next test.
  let spare
  const faults = []
  const isExpected = (url) => [belay.url, ...otherOrigins()].some((origin) => url.startsWith(origin))
  beforeAll(async () => {
    browser = await launchBrowser()
  })
  afterEach(async ({ task }) => {
    const page = browser.contexts()[0]?.pages()[0]
    if (page && !spare && task.result.state !== 'fail' && (await wipe(page, belay.url).catch(() => false))) spare = page
    await Promise.all(browser.contexts().map((context) => context === spare?.context() || context.close()))
    expect(faults.splice(0)).toEqual([])
  })
  afterAll(() => browser?.close())

  async function emptyPage(viewport) {
    if (!spare) return (await browser.newContext({ viewport, reducedMotion: 'reduce' })).newPage()
    const page = spare
    spare = undefined
    await page.setViewportSize(viewport)
    return page
  }

  return async function open(hash, { key, viewport = DESKTOP } = {}) {
    const page = await emptyPage(viewport)
    page.setDefaultTimeout(60_000)
    page.on('pageerror', (error) => faults.push(error.message))
    page.on('console', (line) => line.text().includes('Content Security Policy') && faults.push(line.text()))
    page.on('request', (request) => isExpected(request.url()) || faults.push(request.url()))
    const signIn = { headers: { authorization: `Bearer ${key}` }, data: {}, failOnStatusCode: true }
    if (key !== undefined) await page.request.post(`${belay.url}/auth/session`, signIn)
    await page.goto(`${belay.url}/${hash}`)
    if (key !== undefined) await page.getByRole('navigation', { name: 'Sections' }).waitFor()
    return page
  }
}
