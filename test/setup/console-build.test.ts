// Vite is a script that stands in for the real one.

import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { put, temporaryFolder } from '../support/folders.js'

test('the console is built again when any source that it bundles has changed, and only then', () => {
  const root = temporaryFolder({
    'package.json': JSON.stringify({ type: 'module', engines: { node: '>=20' } }),
    'scripts/bootstrap.js': readFileSync(new URL('../../scripts/bootstrap.js', import.meta.url), 'utf8'),
    'node_modules/vite/bin/vite.js': "require('node:fs').appendFileSync('dist/console/builds', '.')",
    'dist/console/builds': '',
    'console/a.ts': '',
    'sdk/a.ts': '',
    'core/a.ts': '',
    'api/a.ts': '',
  })
  const buildsAfter = (folder: string) => {
    put(root, { [`${folder}/a.ts`]: 'changed' })
    execFileSync(process.execPath, [join(root, 'scripts/bootstrap.js'), 'console'], { stdio: 'pipe' })
    return readFileSync(join(root, 'dist/console/builds'), 'utf8').length
  }
  expect(['console', 'api', 'sdk', 'core'].map(buildsAfter)).toEqual([1, 1, 2, 3])
})
