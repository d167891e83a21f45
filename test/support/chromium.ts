import { existsSync } from 'node:fs'
import type { StackContext } from '../../cli/stack/context.js'
import { findPrograms, run } from '../../cli/stack/programs.js'
import { messageOf } from '../../core/errors/thrown.js'
import { aptGetAsRoot, installPackages } from './system-packages.js'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']
const HEADLESS_SHELL = 'chromium-headless-shell'
const MISSING =
  `The console's browser tests need Chromium. No working ${NAMES.join(', ')} is on the PATH, and none could be ` +
  "installed. Install your system's package, or run: npx playwright-core install --with-deps chromium"

/** Playwright's command line script, and where that puts Chromium. */
export type Playwright = { cli: string; program: string }
export type Chromium = { program: string } | { problem: string }

/** The machine's own Chromium, else Debian's package, else Playwright's download. */
export async function findChromium(playwright: Playwright, context: StackContext): Promise<Chromium> {
  const find = () => firstThatRuns([...NAMES.flatMap((name) => findPrograms(name, context.path)), playwright.program])
  const program =
    (await find()) ??
    (await installPackages(['chromium'], context).then(find)) ??
    (await download(playwright, context).then(find))
  return program === undefined ? { problem: MISSING } : { program }
}

/** Debian's build without windows opens a page in much less time. The console's tests use it where it can be had. */
export async function findHeadlessShell(context: StackContext): Promise<string | undefined> {
  const find = () => firstThatRuns(findPrograms(HEADLESS_SHELL, context.path))
  return (await find()) ?? installPackages([HEADLESS_SHELL], context).then(find)
}

/** Ubuntu's `chromium-browser` may be a stub that asks for a snap, and a download may lack the system's libraries. */
async function firstThatRuns(programs: string[]): Promise<string | undefined> {
  for (const program of programs.filter(existsSync)) {
    if (await run(program, ['--version'], { timeout: 60_000 }).catch(() => '')) return program
  }
  return undefined
}

async function download({ cli }: Playwright, context: StackContext): Promise<void> {
  const { env, signal, report } = context
  report('Downloading Chromium with Playwright (once)…')
  // Playwright installs the libraries through apt-get, and would ask for a password if it needed one.
  const libraries = (await aptGetAsRoot(context)) ? ['--with-deps'] : []
  // Without --no-remove, it would delete browsers that it takes to be unused.
  const args = [cli, 'install', '--no-shell', '--no-remove', '--no-progress', ...libraries, 'chromium']
  await run(process.execPath, args, { env, signal }).catch((error) =>
    report(`Could not download Chromium: ${messageOf(error)}`),
  )
}
