import { accessSync, constants } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'
import { afterAll, afterEach, beforeAll, expect } from 'vitest'
import { buildConsoleIfStale } from '../../scripts/bootstrap.js'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']
const QUIET = ['--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync']

export const DESKTOP = { width: 1360, height: 850 }
export const PHONE = { width: 390, height: 800 }

function isProgram(path) {
  try {
    accessSync(path, constants.X_OK)
    return true
  } catch {
    return false
  }
}

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => NAMES.map((name) => join(folder, name)))
  .find(isProgram)

/** CI must not pass by skipping. */
export const skipBrowser = executablePath === undefined && process.env.CI !== 'true'
if (skipBrowser) console.warn(`The console's browser tests are skipped: none of ${NAMES.join(', ')} is on PATH.`)

function launchBrowser() {
  if (executablePath === undefined) throw new Error(`None of ${NAMES.join(', ')} is on PATH.`)
  return chromium.launch({ executablePath, args: QUIET })
}

/**
 * Gives `open(hash, { key, viewport })`, which shows the built console in a new browser profile.
 * A test fails if a page throws, breaks its content security policy or asks another host for anything.
 */
export function useConsole(belay) {
  let browser = null
  const faults = []
  beforeAll(async () => {
    expect(await buildConsoleIfStale()).toBe(true)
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
    page.on('request', (request) => request.url().startsWith(belay.url) || faults.push(request.url()))
    await page.goto(`${belay.url}/${hash}`)
    if (key !== undefined) {
      await page.getByLabel('API key').fill(key)
      await page.keyboard.press('Enter')
      await page.getByRole('navigation', { name: 'Sections' }).waitFor()
    }
    return page
  }
}
