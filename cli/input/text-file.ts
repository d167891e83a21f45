import { readFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { errorCode, messageOf } from '../../core/errors/thrown.js'
import { decodeUnicode } from '../../core/values/text.js'
import { UsageError } from '../exit.js'

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
}

export function unreadable(file: string, error: unknown): UsageError {
  const code = errorCode(error) ?? ''
  return new UsageError(`${file} cannot be read: ${CAUSES[code] ?? messageOf(error)}.`)
}

export function readBytes(file: string, cwd: string, source: string = file): Promise<Buffer> {
  return readFile(resolve(cwd, file)).catch((error: unknown) => Promise.reject(unreadable(source, error)))
}

export function decode(bytes: Buffer, source: string): string {
  const text = decodeUnicode(bytes)
  if (text === undefined || text.includes('\0')) throw new UsageError(`${source} is not UTF-8 text. Save it as UTF-8.`)
  return text.replace(/^\uFEFF+/, '')
}
