import { z } from 'zod'
import type { DocumentPage, FileContent, FileReference } from '../../core/contract/file.js'
import { isText, textOfBytes } from '../documents/kind.js'
import { kindOf, readDocument, renderPages, UnreadableFile } from '../documents/read.js'
import { noSuchPage } from '../documents/unreadable.js'
import { decodeText } from './disk.js'
import { type BuiltinTool, builtin, ToolFailure } from './tool.js'

type ShownPage = DocumentPage & { page: number; image?: FileReference; note?: string }

/** Where a call that names no last page stops. */
const PART_CHARACTERS = 50_000
const PART_IMAGES = 5
const MAX_IMAGES = 20
const WITHHELD = 'This page has no image, because a secret in its text could not be redacted there.'
/** A document may have to wait for a parser. */
export const DOCUMENT_TIMEOUT = '5m'

export const fileId = z.string().min(1).max(200).describe('The id of the uploaded file')

export function documentTool(holdsSecret: (text: string) => boolean): BuiltinTool {
  return builtin({
    name: 'read_document',
    description:
      'Read a PDF or Word file by its id, page by page. Scanned pages come as images. ' +
      'A long file comes in parts: while the result has a nextPage, call again with that as firstPage.',
    input: z.object({
      id: fileId,
      firstPage: z.int().min(1).optional().describe('Default 1'),
      lastPage: z.int().min(1).optional().describe('Default: as many pages as fit in one part'),
      images: z
        .boolean()
        .optional()
        .describe('Also give the other pages of a PDF as images, to see charts or signatures'),
    }),
    risk: 'read',
    usesWorkspace: false,
    timeout: DOCUMENT_TIMEOUT,
    async run({ id, firstPage = 1, lastPage, images }, { files, signal }) {
      const file = await files.get(id)
      const { pages } = await readDocument(file, { signal })
      if (firstPage > pages.length) throw noSuchPage(firstPage, pages.length, file.name)
      if (firstPage > (lastPage ?? firstPage)) throw new ToolFailure('lastPage is before firstPage.')

      const allAsImages = images === true && kindOf(file) === 'pdf'
      const needsImage = ({ scanned }: DocumentPage): boolean => scanned || allAsImages
      const asked = pages.map((page, index): ShownPage => ({ page: index + 1, ...page })).slice(firstPage - 1, lastPage)
      const shown = lastPage === undefined ? firstPart(asked, needsImage) : asked
      for (const page of shown) if (needsImage(page) && holdsSecret(page.text)) page.note = WITHHELD
      const pictured = shown.filter((page) => needsImage(page) && page.note === undefined)
      if (pictured.length > MAX_IMAGES)
        throw new ToolFailure(
          `These pages make ${pictured.length} images, and a call gives ${MAX_IMAGES}. Ask for fewer.`,
        )
      const numbers = pictured.map(({ page }) => page)
      const rendered = await renderPages(file, numbers, { signal })
      for (const [index, page] of pictured.entries()) page.image = await files.put(rendered[index] as FileContent)

      const nextPage = firstPage + shown.length
      return {
        name: file.name,
        pageCount: pages.length,
        nextPage: nextPage > pages.length ? null : nextPage,
        pages: shown,
      }
    },
  })
}

function firstPart(pages: ShownPage[], needsImage: (page: DocumentPage) => boolean): ShownPage[] {
  let [characters, images] = [0, 0]
  return pages.filter((page, index) => {
    characters += page.text.length
    if (needsImage(page)) images++
    return index === 0 || (characters <= PART_CHARACTERS && images <= PART_IMAGES)
  })
}

export function isDocument(file: FileContent): boolean {
  return ['pdf', 'word'].includes(kindOf(file))
}

/** A text file as it is, and a document with a line before each page. `toSee` says how to look at a scan. */
export async function readableText(file: FileContent, toSee: string, signal: AbortSignal): Promise<string> {
  if (!isDocument(file)) {
    const utf16 = isText(file.bytes) ? undefined : textOfBytes(file.bytes)
    return utf16 ?? decodeText(file.bytes, file.name)
  }
  const { pages } = await readDocument(file, { signal })
  if (pages.some(({ scanned }) => scanned) && pages.every(({ text, scanned }) => scanned || text === ''))
    throw new UnreadableFile('scanned', `is a scan. ${toSee}`, file.name)
  const parts = pages.map(({ text, scanned }, index) => {
    const warning = scanned ? ` is a scan, and its text is missing or not complete. ${toSee}` : ''
    return `[Page ${index + 1} of ${pages.length}${warning}]\n${text}\n`
  })
  return parts.join('\n')
}
