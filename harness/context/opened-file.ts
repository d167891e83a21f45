// A file, read once, in the forms that any model may need.

import type { FileContent } from '../../core/contract/file.js'
import type { FileKind } from '../documents/kind.js'
import { kindOf, readDocument, renderPages, UnreadableFile } from '../documents/read.js'
import { type Picture, picturesOf } from './pictures.js'

export type OpenedDocument = {
  kind: Exclude<FileKind, 'image'>
  content: FileContent
  /** All of it, with the number of each page if it has pages. */
  text: string
  pageCount: number
  /** The numbers of the pages that have to be looked at. */
  scans: number[]
  /** A PDF that opens without a password, and forbids printing or copying. Claude refuses one. */
  isEncrypted: boolean
}
export type Unreadable = { kind: 'unreadable'; problem: string }
export type OpenedImage = { kind: 'image'; pictures: Picture[] }
export type OpenedFile = OpenedDocument | OpenedImage | Unreadable

function asUnreadable(error: unknown): Unreadable {
  if (error instanceof UnreadableFile) return { kind: 'unreadable', problem: error.message }
  throw error
}

async function open(content: FileContent): Promise<OpenedFile> {
  const kind = kindOf(content)
  // Formats that no provider takes, such as a fax's TIFF, are converted.
  const claimsImage = content.type.startsWith('image/') || /\.(tiff?|avif|hei[cf]|bmp)$/i.test(content.name)
  if (kind === 'image' || (kind === 'other' && claimsImage))
    return { kind: 'image', pictures: await picturesOf(content) }
  const { pages } = await readDocument(content)
  const isPaged = kind === 'pdf' || pages.length > 1
  const texts = pages.map(({ text, scanned }, index) =>
    isPaged ? `[Page ${index + 1} of ${pages.length}${scanned ? ', a scan' : ''}]\n${text}` : text,
  )
  const scans = pages.flatMap(({ scanned }, index) => (scanned ? [index + 1] : []))
  // The entry stands in a PDF's trailer, which is never compressed.
  const isEncrypted = kind === 'pdf' && Buffer.from(content.bytes).includes('/Encrypt')
  return { kind, content, text: texts.join('\n\n'), pageCount: pages.length, scans, isEncrypted }
}

export function openFile(content: FileContent): Promise<OpenedFile> {
  return open(content).catch(asUnreadable)
}

async function render(content: FileContent, pages: number[]): Promise<OpenedImage> {
  const pictures: Picture[] = []
  for (const [index, image] of (await renderPages(content, pages)).entries()) {
    for (const piece of await picturesOf(image))
      pictures.push({ ...piece, detail: [`page ${pages[index]}`, piece.detail].filter(Boolean).join(', ') })
  }
  return { kind: 'image', pictures }
}

/** The first `count` of its scanned pages. */
export function openScans({ content, scans }: OpenedDocument, count: number): Promise<OpenedImage | Unreadable> {
  return render(content, scans.slice(0, count)).catch(asUnreadable)
}

/** Roughly the memory that it takes. */
export function weightOf(file: OpenedFile): number {
  if (file.kind === 'unreadable') return file.problem.length
  if (file.kind === 'image') return file.pictures.reduce((sum, { url }) => sum + url.length, 0)
  return file.content.bytes.length + 2 * file.text.length
}
