import { chmod, mkdir, readFile, stat, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { errorCode } from '../../core/errors/thrown.js'
import { abridge } from '../../core/values/text.js'
import { isText } from '../documents/kind.js'
import { ToolFailure } from './tool.js'

export const MAX_TEXT_BYTES = 10 * 2 ** 20
const MAX_EXCERPT_LENGTH = 50_000
const DEFAULT_LINES = 500

const IN_THE_WAY = 'cannot be used, because a file stands where it needs a folder.'
const EXPLANATIONS: Record<string, string> = {
  ENOENT: 'does not exist. Use list_files to see what does.',
  EISDIR: 'is a folder, not a file.',
  ENOTDIR: IN_THE_WAY,
  EEXIST: IN_THE_WAY,
  ENAMETOOLONG: 'is too long a name.',
}

/** Words a file error with the agent's `name` for the file, as the host's path is of no use to it. */
export async function explained<Result>(name: string, action: () => Promise<Result>): Promise<Result> {
  try {
    return await action()
  } catch (error) {
    const explanation = EXPLANATIONS[errorCode(error) ?? '']
    throw explanation ? new ToolFailure(`${name} ${explanation}`) : error
  }
}

export function checkSize(name: string, size: number, maxBytes: number): void {
  if (size > maxBytes) throw new ToolFailure(`${name} is larger than ${maxBytes / 2 ** 20} MB.`)
}

export function readBytes(file: string, name: string, maxBytes: number): Promise<Buffer> {
  return explained(name, async () => {
    const stats = await stat(file)
    checkSize(name, stats.size, maxBytes)
    if (!stats.isFile() && !stats.isDirectory()) throw new ToolFailure(`${name} is not a regular file.`)
    return readFile(file)
  })
}

export async function readText(file: string, name: string): Promise<string> {
  return decodeText(await readBytes(file, name, MAX_TEXT_BYTES), name)
}

export function decodeText(bytes: Uint8Array, name: string): string {
  if (!isText(bytes)) throw new ToolFailure(`${name} is not UTF-8 text (${bytes.length} bytes).`)
  return Buffer.from(bytes).toString()
}

export function writeBytes(file: string, name: string, content: string | Uint8Array): Promise<void> {
  return explained(name, async () => {
    await mkdir(dirname(file), { recursive: true })
    const stats = await stat(file).catch(() => undefined)
    if (stats?.isFile()) await chmod(file, stats.mode | 0o200)
    await writeFile(file, content)
  })
}

/** Lines exactly as they are, so that they can be quoted in an edit, and a last line on how to read on. */
export function excerpt(text: string, startLine = 1, lineCount = DEFAULT_LINES): string {
  const lines = text.split(/(?<=\n)/)
  if (startLine > lines.length) throw new ToolFailure(`There are only ${lines.length} lines.`)
  let shown = ''
  let next = startLine
  for (const line of lines.slice(startLine - 1, startLine - 1 + lineCount)) {
    if (shown !== '' && shown.length + line.length > MAX_EXCERPT_LENGTH) break
    shown += line
    next++
  }
  if (shown.length > MAX_EXCERPT_LENGTH) shown = `${abridge(shown, MAX_EXCERPT_LENGTH)}\n`
  if (next > lines.length) return shown
  return `${shown}[Lines ${startLine} to ${next - 1} of ${lines.length}. Read on with startLine ${next}.]`
}
