import { readFileSync } from 'node:fs'
import { dirname, join, relative, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Plugin } from 'vite'
import { compileIfStale } from '../../scripts/bootstrap.js'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))
const FOLDERS: string[] = JSON.parse(readFileSync(join(ROOT, 'tsconfig.json'), 'utf8')).include
/** The examples import the package, which a checkout has not built. */
const PACKAGE: Record<string, string> = { belay: 'sdk/index.js', 'belay/testing': 'testing/index.js' }

export const COMPILED = /\/\.build\//

/**
 * Has tests import Belay from .build/, as `belay` itself does in a checkout. Node then loads it, and keeps it loaded
 * and optimised for the process's next test file.
 */
export function compiledSource(): Plugin {
  return {
    name: 'compiled-source',
    enforce: 'pre',
    configResolved: compileIfStale,
    resolveId(name, importer) {
      const file = importer && name.startsWith('.') ? relative(ROOT, resolve(dirname(importer), name)) : PACKAGE[name]
      return file?.endsWith('.js') && FOLDERS.includes(file.split(sep)[0]) ? join(ROOT, '.build', file) : undefined
    },
  }
}
