import { isJsonObject, type Json } from '../values/json.js'
import type { NamedFile } from './message.js'

const FILE_ID = /^[0-9a-f]{64}$/

/** The distinct file references at any depth, in order. Text that looks like one is only text. */
export function filesInResult(result: Json, most: number): NamedFile[] {
  const found = new Map<string, NamedFile>()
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
