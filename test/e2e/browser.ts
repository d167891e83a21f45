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

/**
 * Gives `open(hash, { key, viewport })`, which shows the built console in a new browser profile.
 * A test fails if a page throws, breaks its content security policy or asks another host for anything,
 * other than those that `otherOrigins` gives.
 */
export function useConsole(belay, otherOrigins = () => []) {
  let browser = null
  const faults = []
  const isExpected = (url) => [belay.url, ...otherOrigins()].some((origin) => url.startsWith(origin))
  beforeAll(async () => {
    browser = await launchBrowser()
  })
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()))
    expect(faults.splice(0)).toEqual([])
  })
  afterAll(() => browser?.close())

  return async function open(hash, { key, viewport = DESKTOP } = {}) {
    const page = await (await browser.newContext({ viewport, reducedMotion: 'reduce' })).newPage()
    page.setDefaultTimeout(60_000)
    page.on('pageerror', (error) => faults.push(error.message))
    page.on('console', (line) => line.text().includes('Content Security Policy') && faults.push(line.text()))
    page.on('request', (request) => isExpected(request.url()) || faults.push(request.url()))
    await page.goto(`${belay.url}/${hash}`)
    if (key !== undefined) {
      await page.getByLabel('API key').fill(key)
      await page.keyboard.press('Enter')
      await page.getByRole('navigation', { name: 'Sections' }).waitFor()
    }
    return page
  }
}
