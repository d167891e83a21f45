import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { SetupError } from '../../config/error.js'

/** tsx comes with Belay. */
const RUN_TESTS = 'tsx --test test/*.test.ts'
const NPM_PLACEHOLDER = /^echo "Error: no test specified"/
const NEW_MANIFEST = '{\n  "private": true,\n  "type": "module"\n}\n'

/** `write` changes package.json, and `command` then runs the starter's tests. */
export type TestScript = { command: string; write?: () => void }

/** A project's own `test` script is left as it is. */
export function planTestScript(folder: string): TestScript {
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
