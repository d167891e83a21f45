import { readFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { messageOf } from '../../core/errors.js'
import { UsageError } from '../exit.js'

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
}

export function unreadable(file: string, error: unknown): UsageError {
  const code = error instanceof Error && 'code' in error ? String(error.code) : ''
  return new UsageError(`${file} cannot be read: ${CAUSES[code] ?? messageOf(error)}.`)
}

export function readBytes(file: string, cwd: string, source: string = file): Promise<Buffer> {
  return readFile(resolve(cwd, file)).catch((error: unknown) => Promise.reject(unreadable(source, error)))
}

/** UTF-8, or UTF-16 as Windows tools write it. Older encodings cannot be told apart, so they are refused. */
export function decode(bytes: Buffer, source: string): string {
  const mark = bytes.length >= 2 ? bytes.readUInt16BE(0) : 0
  const encoding = mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8'
  const refusal = new UsageError(`${source} is not UTF-8 text. Save it as UTF-8.`)
  let text: string
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    throw refusal
  }
  if (text.includes('\0')) throw refusal
  return text.replace(/^\uFEFF+/, '')
}
