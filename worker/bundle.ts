import { createHash, randomUUID } from 'node:crypto'
import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { extname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker'

const folder = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url))
const require = createRequire(import.meta.url)

const LIBRARIES = [
  '@temporalio/workflow/package.json',
  '@marcbachmann/cel-js',
  're2js',
  '@noble/hashes/sha2.js',
  '@noble/hashes/utils.js',
]

async function fingerprint(more: string[]): Promise<string> {
  const hash = createHash('sha256')
  const libraries = LIBRARIES.map((name) => require.resolve(name))
  const sources = await Promise.all(
    ['workflows', 'core'].map(async (name) => {
      const files = await readdir(folder(name), { recursive: true })
      return files
        .filter((file) => /\.[jt]s$/.test(file))
        .sort()
        .map((file) => join(folder(name), file))
    }),
  )
  const files = [fileURLToPath(import.meta.url), ...libraries, ...sources.flat(), ...more]
  for (const content of await Promise.all(files.map((file) => readFile(file)))) hash.update(content)
  return hash.digest('hex').slice(0, 32)
}

/** The workflow code as one script. Bundling takes seconds, so the result is kept in `cache` where that is possible. */
export async function workflowBundle(cache: string, interceptors?: string): Promise<{ code: string }> {
  const workflowInterceptorModules = interceptors === undefined ? [] : [interceptors]
  const file = join(cache, 'bundles', `${await fingerprint(workflowInterceptorModules)}.js`)
  const kept = await readFile(file, 'utf8').catch(() => undefined)
  if (kept !== undefined) return { code: kept }

  const workflowsPath = join(folder('workflows'), `index${extname(import.meta.url)}`)
  // One copy of the interpreter serves all workflows. So its modules may hold caches, but nothing of a run.
  const preloadModules = [workflowsPath]
  const { code } = await bundleWorkflowCode({
    workflowsPath,
    preloadModules,
    workflowInterceptorModules,
    logger: new DefaultLogger('ERROR'),
  })
  const unfinished = `${file}.${randomUUID()}`
  await mkdir(join(cache, 'bundles'), { recursive: true })
    .then(() => writeFile(unfinished, code))
    .then(() => rename(unfinished, file))
    .catch(() => {})
  return { code }
}
