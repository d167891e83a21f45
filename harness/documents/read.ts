// The text and the pictures of a file's pages.

import { subtle } from 'node:crypto'
import { LoadingCache } from '../../core/collections/caches.js'
import type { DocumentPage, FileContent } from '../../core/contract/file.js'
import { recognisedType } from '../../core/values/file-types.js'
import type { Answer, Job } from './jobs.js'
import { type FileKind, kindOf, textOfBytes } from './kind.js'
import { MAX_FILE_BYTES, MB, PARSER_LIMITS } from './limits.js'
import { Parsers } from './parsers.js'
import { noSuchPage, UnreadableFile } from './unreadable.js'

export { kindOf, UnreadableFile }

type ReadOptions = { signal?: AbortSignal }

const ENTRY_BYTES = 500
const parsers = new Parsers(PARSER_LIMITS)
/** An agent's files are read for each of its model calls. A refusal is remembered too, as it may have taken long. */
const answers = new LoadingCache<Answer>(64 * MB, (answer) => {
  if ('pages' in answer) return answer.pages.reduce((sum, { text }) => sum + 2 * text.length + 100, ENTRY_BYTES)
  return ENTRY_BYTES + ('image' in answer ? answer.image.length : 0)
})

/** A text file is one page, and an image is one scanned page. Throws `UnreadableFile`. */
export async function readDocument(
  file: FileContent,
  { signal }: ReadOptions = {},
): Promise<{ pages: DocumentPage[] }> {
  const kind = readableKind(file)
  if (kind === 'text') return { pages: [{ text: textOfBytes(file.bytes) ?? '', scanned: false }] }
  if (kind === 'image') return { pages: [{ text: '', scanned: true }] }
  const { pages } = await parse<'pages'>(file, await hashOf(file), { kind }, signal)
  return { pages: structuredClone(pages) }
}

/** Pages count from 1. Any page of a PDF can be rendered, and the scanned ones of other files. Throws `UnreadableFile`. */
export async function renderPages(
  file: FileContent,
  pageNumbers: number[],
  { signal }: ReadOptions = {},
): Promise<FileContent[]> {
  const kind = readableKind(file)
  if (pageNumbers.length === 0) return []
  if (kind === 'text') throw new UnreadableFile('unsupported', 'is plain text, and has no image.', file.name)
  const hash = await hashOf(file)
  const images: FileContent[] = []
  for (const page of pageNumbers) {
    if (kind === 'image') {
      if (page !== 1) throw noSuchPage(page, 1, file.name)
      images.push({ ...file, type: recognisedType(file.bytes) ?? file.type })
    } else {
      const { image } = await parse<'image'>(file, hash, { kind, page }, signal)
      const name = `${file.name.replace(/\.\w+$/, '')}-page-${page}.jpg`
      images.push({ name, type: 'image/jpeg', bytes: Buffer.from(image) })
    }
  }
  return images
}

function remedyFor({ name, type }: FileContent): string {
  // Guessing its encoding could change names and currency signs without a word. Windows labels a CSV file as Excel's.
  if (type.startsWith('text/') || /\.(csv|txt)$/i.test(name)) return ' Save it as UTF-8.'
  return /spreadsheet|ms-excel/.test(type) || /\.(xls[xmb]?|ods|numbers)$/i.test(name) ? ' Save it as CSV.' : ''
}

function readableKind(file: FileContent): Exclude<FileKind, 'other'> {
  const { name, type, bytes } = file
  if (bytes.length > MAX_FILE_BYTES)
    throw new UnreadableFile('too_large', `is larger than ${MAX_FILE_BYTES / MB} MB. Split it up.`, name)
  if (bytes.length === 0) throw new UnreadableFile('empty', 'is empty.', name)
  const kind = kindOf(file)
  if (kind !== 'other') return kind
  const problem = `is not a PDF, a Word file, an image or UTF-8 text (${type}, ${bytes.length} bytes).${remedyFor(file)}`
  throw new UnreadableFile('unsupported', problem, name)
}

async function hashOf({ bytes }: FileContent): Promise<string> {
  return Buffer.from(await subtle.digest('SHA-256', bytes as Uint8Array<ArrayBuffer>)).toString('hex')
}

/** The signal ends only the wait. Others may be waiting for the same job, which has limits of its own. */
async function parse<Field extends 'pages' | 'image'>(
  { name, bytes }: FileContent,
  hash: string,
  job: Omit<Job, 'bytes'>,
  signal: AbortSignal | undefined,
): Promise<Extract<Answer, Record<Field, unknown>>> {
  signal?.throwIfAborted()
  const answer = await new Promise<Answer>((resolve, reject) => {
    const abort = (): void => reject(signal?.reason)
    signal?.addEventListener('abort', abort)
    answers
      .get(`${hash} ${job.kind} ${job.page}`, () => parsers.run({ ...job, bytes }))
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener('abort', abort))
  })
  if ('problem' in answer) throw new UnreadableFile(answer.reason, answer.problem, name)
  return answer as Extract<Answer, Record<Field, unknown>>
}
