import { loadImage } from '@napi-rs/canvas'
import { zipSync } from 'fflate'
import mammoth from 'mammoth'
import type { DocumentPage } from '../../../core/contract/file.js'
import { recognisedType } from '../../../core/values/file-types.js'
import { MAX_PIXELS } from '../limits.js'
import { UnreadableFile } from '../unreadable.js'
import { checkPageCount, checkPageNumber, drawPage, STAMP_CHARACTERS, tooManyPixels } from './pages.js'
import { unpack } from './word-archive.js'
import { PICTURE_MARK, prepare } from './word-prepare.js'
import { pagesOf } from './word-text.js'

/** `scan` is the picture, if the page has little else. */
type WordPage = { text: string; scan?: Uint8Array }

const PICTURE = new RegExp(`${PICTURE_MARK}(.*?)${PICTURE_MARK}`, 'g')

export async function read(bytes: Uint8Array): Promise<DocumentPage[]> {
  return (await convert(bytes)).map(({ text, scan }) => ({ text, scanned: scan !== undefined }))
}

export async function render(bytes: Uint8Array, number: number): Promise<Uint8Array> {
  const pages = await convert(bytes)
  checkPageNumber(number, pages.length)
  const scan = pages[number - 1]?.scan
  if (scan === undefined)
    throw new UnreadableFile(
      'unsupported',
      `is a Word file, and page ${number} is no scan. To see it, save it as a PDF.`,
    )
  const image = await loadImage(scan)
  if (image.width * image.height > MAX_PIXELS) throw tooManyPixels(number)
  return drawPage(image, (canvas) => canvas.getContext('2d').drawImage(image, 0, 0, canvas.width, canvas.height))
}

async function convert(bytes: Uint8Array): Promise<WordPage[]> {
  const parts = unpack(bytes)
  const { value: html } = await mammoth.convertToHtml(
    { buffer: Buffer.from(zipSync(prepare(parts), { level: 0 })) },
    {
      styleMap: ['comment-reference => sup'],
      includeDefaultStyleMap: false,
      includeEmbeddedStyleMap: false,
      externalFileAccess: false,
      convertImage: mammoth.images.imgElement(async () => ({ src: '' })),
    },
  )
  const pages = pagesOf(html).flatMap((page): WordPage[] => {
    const scans = Array.from(page.matchAll(PICTURE), ([, part = '']) => parts[part]).filter(
      (picture) => picture && recognisedType(picture)?.startsWith('image/'),
    )
    const text = page.replace(PICTURE, '').trim()
    if (scans.length === 0 || text.length >= STAMP_CHARACTERS) return [{ text: page.replace(PICTURE, '[Picture]') }]
    return scans.map((scan, index) => ({ text: index === 0 ? text : '', scan }))
  })
  if (pages.length === 0) return [{ text: '' }]
  checkPageCount(pages.length)
  return pages
}
