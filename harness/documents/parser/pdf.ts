import { createRequire } from 'node:module'
import { dirname } from 'node:path'
import { getDocument, type PDFDocumentProxy, type PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs'
import type { DocumentPage } from '../../../core/contract/file.js'
import { MAX_PIXELS } from '../limits.js'
import { UnreadableFile } from '../unreadable.js'
import { checkPageCount, checkPageNumber, drawPage, tooManyPixels } from './pages.js'
import { isScanned, paintOf } from './pdf-paint.js'
import { textOf } from './pdf-text.js'

const LIBRARY = dirname(createRequire(import.meta.url).resolve('pdfjs-dist/package.json'))
const CONTENT_LOST = /Invalid stream|ignoring (errors|XObject|sub-stream)|Unable to decode image/

// Where pdf.js cannot read part of a page, it goes on without it, and says so only on the console.
let warnings: string[] = []
console.warn = (warning: unknown) => void warnings.push(String(warning))

export function read(bytes: Uint8Array): Promise<DocumentPage[]> {
  // With no picture small enough, none is decoded, which is what takes long in a scan.
  return withPdf(bytes, 0, async (pdf) => {
    const pages: DocumentPage[] = []
    for (let number = 1; number <= pdf.numPages; number++) pages.push(await withPage(pdf, number, readPage))
    return pages
  })
}

export function render(bytes: Uint8Array, number: number): Promise<Uint8Array> {
  return withPdf(bytes, MAX_PIXELS, (pdf) =>
    withPage(pdf, number, async (page) => {
      const image = await drawPage(
        page.getViewport({ scale: 1 }),
        (canvas, scale) => page.render({ canvas, viewport: page.getViewport({ scale }) }).promise,
      )
      if (warnings.some((warning) => warning.includes('Image exceeded'))) throw tooManyPixels(number)
      return image
    }),
  )
}

async function readPage(page: PDFPageProxy): Promise<DocumentPage> {
  const text = await textOf(page)
  const paint = await paintOf(page)
  const scanned = isScanned(text, paint)
  return { text: paint.hasLargePicture && !scanned ? `${text}\n\n[Picture]` : text, scanned }
}

async function withPage<Result>(
  pdf: PDFDocumentProxy,
  number: number,
  use: (page: PDFPageProxy) => Promise<Result>,
): Promise<Result> {
  checkPageNumber(number, pdf.numPages)
  warnings = []
  const page = await pdf.getPage(number)
  const result = await use(page)
  page.cleanup()
  if (warnings.some((warning) => CONTENT_LOST.test(warning)))
    throw new UnreadableFile('broken', `is broken: part of page ${number} cannot be read.`)
  return result
}

async function withPdf<Result>(
  bytes: Uint8Array,
  maxImageSize: number,
  use: (pdf: PDFDocumentProxy) => Promise<Result>,
): Promise<Result> {
  checkWhole(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length))
  // A PDF's scripts run only in pdf.js's viewer, which is not loaded.
  const loading = getDocument({
    data: new Uint8Array(bytes),
    isEvalSupported: false,
    maxImageSize,
    cMapUrl: `${LIBRARY}/cmaps/`,
    standardFontDataUrl: `${LIBRARY}/standard_fonts/`,
    wasmUrl: `${LIBRARY}/wasm/`,
  })
  try {
    const pdf = await loading.promise
    checkPageCount(pdf.numPages)
    checkContentIsInPages((await pdf.getMetadata()).info)
    return await use(pdf)
  } catch (error) {
    if (!(error instanceof Error) || error.name !== 'PasswordException') throw error
    throw new UnreadableFile('encrypted', 'is protected by a password. Save a copy without one.')
  } finally {
    await loading.destroy()
  }
}

/** pdf.js would read what is left of a file that was cut short, or an earlier revision of it, as if that were all. */
function checkWhole(bytes: Buffer): void {
  if (!bytes.subarray(0, 1024).includes('%PDF-'))
    throw new UnreadableFile('broken', 'is labelled as a PDF, but its content is something else.')
  if (bytes.lastIndexOf('%%EOF') <= bytes.lastIndexOf(' obj'))
    throw new UnreadableFile('broken', 'is broken: its end is missing, as after a download that was cut off.')
}

/** The pages of these files hold only a request to open them in Acrobat. */
function checkContentIsInPages(info: object): void {
  const has = (flag: string): boolean => Reflect.get(info, `Is${flag}Present`) === true
  if (has('XFA') && !has('AcroForm'))
    throw new UnreadableFile('unsupported', 'is an XFA form, which only Acrobat shows. Print it to a PDF there.')
  if (has('Collection')) throw new UnreadableFile('unsupported', 'is a PDF portfolio. Send the files in it one by one.')
}
