import {
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { SetupError } from '../../config/error.js'
import { PACKAGE_ROOT } from '../../config/package-root.js'
import type { Invocation } from '../invocation.js'

const OTHER_CONFIGS = ['belay.config.js', 'belay.config.mjs']
/** tsx comes with Belay. */
const RUN_TESTS = 'tsx --test test/*.test.ts'
const NPM_PLACEHOLDER = /^echo "Error: no test specified"/
const NEW_MANIFEST = '{\n  "private": true,\n  "type": "module"\n}\n'

/** `write` changes package.json, and `command` then runs the starter's tests. */
type TestScript = { command: string; write?: () => void }

/** A project's own `test` script is left as it is. */
function planTestScript(folder: string): TestScript {
  const file = join(folder, 'package.json')
  try {
    const text = existsSync(file) ? readFileSync(file, 'utf8') : NEW_MANIFEST
    const manifest = JSON.parse(text.replace(/^\uFEFF/, ''))
    const own: string | undefined = manifest.scripts?.test
    if (own !== undefined && !NPM_PLACEHOLDER.test(own)) return { command: 'npx tsx --test test/graphs.test.ts' }
    const changed = { ...manifest, scripts: { ...manifest.scripts, test: RUN_TESTS } }
    const indent = /^[ \t]+/m.exec(text)?.[0] ?? '  '
    return { command: 'npm test', write: () => writeFileSync(file, `${JSON.stringify(changed, null, indent)}\n`) }
  } catch (cause) {
    throw SetupError.because(`${file} cannot be read`, cause)
  }
}

/** `npx belay` is this program only where Belay is installed. Elsewhere npx would fetch whatever has that name. */
function isInstalledFor(folder: string): boolean {
  return ['package.json', join('node_modules', '.bin', 'belay')].every((name) => existsSync(join(folder, name)))
}

/** Writes nothing if any file is in the way. */
export function init(
  { settings, terminal }: Invocation,
  given: string | undefined,
  { yaml }: { yaml?: boolean },
): void {
  const template = fileURLToPath(new URL(`templates/${yaml ? 'starter-yaml' : 'starter'}`, PACKAGE_ROOT))
  const folder = resolve(settings.cwd, given ?? '.')
  const files = readdirSync(template, { recursive: true, encoding: 'utf8' })
    .filter((name) => statSync(join(template, name)).isFile())
    .sort()
  const taken = [...files, ...OTHER_CONFIGS].filter((name) => existsSync(join(folder, name)))
  if (taken.length > 0) {
    throw new SetupError(`${folder} already has ${taken.join(', ')}. Name another folder: belay init <folder>`)
  }
  const tests = yaml ? undefined : planTestScript(folder)
  try {
    for (const name of files) {
      mkdirSync(dirname(join(folder, name)), { recursive: true })
      copyFileSync(join(template, name), join(folder, name), constants.COPYFILE_EXCL)
    }
    tests?.write?.()
  } catch (cause) {
    throw SetupError.because(`The project cannot be written to ${folder}`, cause)
  }
  const isInstalled = isInstalledFor(folder)
  const belay = isInstalled ? 'npx belay' : 'belay'
  const lines = [
    `Created a project in ${folder}:`,
    ...files.map((name) => `  ${name}`),
    ...(tests?.write ? ['  package.json (its test script)'] : []),
    '',
    'Start Belay in that folder, and then run a job there from a second terminal:',
    `  ${belay} dev`,
    `  ${belay} run announce --set text="Version 2 is out."`,
    ...(tests
      ? ['', `Test its graphs${isInstalled ? '' : ', once Belay is installed there'}:`, `  ${tests.command}`]
      : []),
  ]
  terminal.result({ folder, files }, lines.join('\n'))
}
