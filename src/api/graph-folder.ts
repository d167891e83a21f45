import { readdir, readFile } from 'node:fs/promises'
import { basename, extname, join } from 'node:path'
import { readSource } from '../core/compile/source.js'
import { isJsonObject } from '../core/json.js'
import { decodeText } from './bodies.js'
import type { Library } from './library.js'
import { Problem } from './problems.js'

export type FileProblem = { file: string; problem: Problem }

async function saveFile(library: Library, file: string): Promise<FileProblem | undefined> {
  try {
    const source = decodeText(await readFile(file))
    const read = readSource(source)
    const named = 'value' in read && isJsonObject(read.value) && read.value.name !== undefined
    await library.save(named ? undefined : basename(file, extname(file)), source)
    return undefined
  } catch (error) {
    if (error instanceof Problem && error.status < 500) return { file, problem: error }
    throw error
  }
}

/** Saves every graph file under a folder. A file without a `name` is named after itself. Returns those that failed. */
export async function saveGraphFolder(library: Library, folder: string): Promise<FileProblem[]> {
  const names = await readdir(folder, { recursive: true })
  let files = names
    .filter((name) => /\.(ya?ml|json)$/i.test(name) && !basename(name).startsWith('.'))
    .sort()
    .map((name) => join(folder, name))
  // A graph that runs another fails until that one is saved, so the failures are tried again while any succeeds.
  for (;;) {
    const failed: FileProblem[] = []
    for (const file of files) {
      const problem = await saveFile(library, file)
      if (problem) failed.push(problem)
    }
    if (failed.length === 0 || failed.length === files.length) return failed
    files = failed.map(({ file }) => file)
  }
}

export function describeFileProblem({ file, problem }: FileProblem): string {
  const lines = (problem.more.errors ?? []).map(({ line, path, message, remedy }) => {
    return `${file}${line === undefined ? '' : `:${line}`}: ${path === '' ? '' : `${path}: `}${message}${remedy === undefined ? '' : ` (${remedy})`}`
  })
  return lines.join('\n') || `${file}: ${problem.message}`
}
