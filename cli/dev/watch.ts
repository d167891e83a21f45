// Notices edits by polling a short list of files. That works on every file system and with every editor's way of
// saving, and files that tools write beside the config cannot set off a reload in the middle of a call.

import { readFileSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*['"](\.{1,2}\/[^'"\n]*)['"]/g
const ENDINGS = ['', '.ts', '.js', '.mts', '.mjs', '.json', '/index.ts', '/index.js']

function stamp(file: string): string | undefined {
  try {
    const found = statSync(file, { throwIfNoEntry: false })
    return found?.isFile() ? `${file} ${found.mtimeMs} ${found.size}` : undefined
  } catch {
    return undefined
  }
}

/** Changes whenever one of the files is written, made or removed. */
function fingerprint(files: string[]): string {
  return files.flatMap((file) => stamp(file) ?? []).join('\n')
}

function importsOf(file: string): string[] {
  if (!/\.[cm]?[jt]sx?$/.test(file)) return []
  try {
    const paths = [...readFileSync(file, 'utf8').matchAll(RELATIVE_IMPORT)].map(([, to = '']) =>
      resolve(dirname(file), to),
    )
    return paths.flatMap((path) => [path.replace(/\.([cm]?)js$/, '.$1ts'), ...ENDINGS.map((ending) => path + ending)])
  } catch {
    return []
  }
}

/** A module and all that it may import by relative paths, whether or not those exist or compile yet. */
export function sourcesOf(entry: string): string[] {
  const files = new Set([entry])
  for (const file of files) for (const imported of importsOf(file)) files.add(imported)
  return [...files]
}

/** Says that files have changed once they have stood still for one round, so that a save is not caught halfway. */
export class Changes {
  private handled: string
  private latest: string

  constructor(private readonly list: () => string[]) {
    this.handled = fingerprint(list())
    this.latest = this.handled
  }

  poll(): boolean {
    const [before, now] = [this.latest, fingerprint(this.list())]
    this.latest = now
    if (now !== before || now === this.handled) return false
    this.handled = now
    return true
  }
}
