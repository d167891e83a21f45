import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { chromium } from 'playwright-core'
import type { TestProject } from 'vitest/node'
import { buildConsoleIfStale } from '../../scripts/bootstrap.js'
import { type Chromium, findChromium, findHeadlessShell } from './chromium.js'
import { setupContext } from './setup-context.js'

declare module 'vitest' {
  export interface ProvidedContext {
    chromium: Chromium
    headlessShell: string | undefined
  }
}

function playwrightCli(): string {
  const require = createRequire(import.meta.url)
  const manifest = require.resolve('playwright-core/package.json')
  return join(dirname(manifest), require(manifest).bin['playwright-core'])
}

export default async function setup(project: TestProject) {
  const found = await findChromium({ cli: playwrightCli(), program: chromium.executablePath() }, setupContext())
  project.provide('chromium', found)
  // A teardown's words come last, where they are read.
  if ('problem' in found) return () => console.warn(`No browser test was run. ${found.problem}`)
  project.provide('headlessShell', await findHeadlessShell(setupContext()))
  if (!(await buildConsoleIfStale())) throw new Error('The console could not be built.')
  return undefined
}
