// A value holds a file as a reference: an object of exactly `id`, `name`, `type` and `size`.

import type { FileReference } from '../contract/file.js'
import { isJsonObject, type Json } from './json.js'

const FILE_ID = /^[0-9a-f]{64}$/

export function isFileReference(value: Json | undefined): value is FileReference {
  if (!isJsonObject(value) || Object.keys(value).length !== 4) return false
  const { id, name, type, size } = value
  const hasId = typeof id === 'string' && FILE_ID.test(id)
  return hasId && typeof name === 'string' && typeof type === 'string' && typeof size === 'number'
}

/** Each file once, in the order in which they first stand. */
export function referencesIn(value: Json | undefined): FileReference[] {
  const found = new Map<string, FileReference>()
  const visit = (part: Json | undefined): void => {
    if (isFileReference(part)) found.set(`${part.id} ${part.name}`, part)
    else if (typeof part === 'object' && part !== null) Object.values(part).forEach(visit)
  }
  visit(value)
  return [...found.values()]
}

export function formatSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} byte${bytes === 1 ? '' : 's'}`
  return bytes < 999_500 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`
}

/** Such as `invoice.pdf (application/pdf, 48 kB)`. */
export function describeFile({ name, type, size }: FileReference): string {
  return `${name} (${type}, ${formatSize(size)})`
}

/** For a reader who cannot open files, and to whom a hash says nothing. */
export function withFilesDescribed(value: Json): Json {
  if (isFileReference(value)) return `The file ${describeFile(value)}`
  if (Array.isArray(value)) return value.map(withFilesDescribed)
  if (!isJsonObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, withFilesDescribed(part)]))
}

/** The first `most` files in a tool's result. Unlike `referencesIn`, it also takes a reference that has more fields. */
export function filesInResult(result: Json, most: number): FileReference[] {
  const found = new Map<string, FileReference>()
  const visit = (value: Json): void => {
    if (found.size >= most || value === null || typeof value !== 'object') return
    if (isJsonObject(value)) {
      const { id, name, type, size } = value
      const isFile = typeof name === 'string' && typeof type === 'string' && typeof size === 'number'
      if (isFile && typeof id === 'string' && FILE_ID.test(id) && !found.has(id))
        found.set(id, { id, name, type, size })
    }
    for (const inner of Object.values(value)) visit(inner)
  }
  visit(result)
  return [...found.values()]
}
