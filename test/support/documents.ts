// Makes PDFs and Word files for tests.

import { createHash } from 'node:crypto'
import { deflateSync } from 'node:zlib'
import { zipSync } from 'fflate'
import type { FileContent } from '../../core/contract/file.js'
import { PDF_TYPE, WORD_TYPE } from '../../core/values/file-types.js'

/** A string is the page's lines of text. Otherwise `content` holds PDF operators, and each annotation a dictionary's entries. */
export type PdfPage = string | { content: string | Buffer; annotations?: string[]; entries?: string; filter?: string }
export type PdfOptions = {
  name?: string
  /** With '' anyone can open the file, and only its owner's password is set. */
  password?: string
  /** More entries for the catalog. */
  catalog?: string
  /** The width and height that the picture /Scan claims to have. */
  scanPixels?: number
}

const FONTS = `/F1 << /Subtype /Type1 /BaseFont /Helvetica
  /Encoding << /BaseEncoding /WinAnsiEncoding /Differences [1 /fi /ffl] >> >>
/Japanese << /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /90ms-RKSJ-H /DescendantFonts [<< /Subtype /CIDFontType0
  /BaseFont /HeiseiMin-W3 /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >>
  /FontDescriptor << /FontName /HeiseiMin-W3 /Flags 6 >> >>] >>`
const PADDING = Buffer.from('28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a', 'hex')

/** The operators for a piece of text on an A4 page, with `y` from the top. */
export function textAt(x: number, y: number, text: string, size = 10): string {
  return `BT /F1 ${size} Tf ${x} ${842 - y} Td (${text.replace(/[\\()]/g, '\\$&')}) Tj ET\n`
}

/** A page that is one picture, black above and white below, with a stamp of text if one is given. */
export function scanPage(stamp = ''): { content: string } {
  return { content: `q 595 0 0 842 0 0 cm /Scan Do Q\n${stamp && textAt(400, 820, stamp)}` }
}

const md5 = (...parts: Buffer[]) => createHash('md5').update(Buffer.concat(parts)).digest()

function rc4(key: Buffer, data: Buffer): Buffer {
  const box = Array.from({ length: 256 }, (_, index) => index)
  const swap = (i, j) => ([box[i], box[j]] = [box[j], box[i]])
  for (let i = 0, j = 0; i < 256; i++) {
    j = (j + box[i] + key[i % key.length]) % 256
    swap(i, j)
  }
  let j = 0
  return Buffer.from(
    data.map((byte, index) => {
      const i = (index + 1) % 256
      j = (j + box[i]) % 256
      swap(i, j)
      return byte ^ box[(box[i] + box[j]) % 256]
    }),
  )
}

/** Revision 2 of the standard security handler. Only streams are encrypted. */
function encryption(password: string) {
  const padded = (text: string) => Buffer.concat([Buffer.from(text), PADDING]).subarray(0, 32)
  const owner = rc4(md5(padded('owner')).subarray(0, 5), padded(password))
  const key = md5(padded(password), owner, Buffer.from('c0ffffff', 'hex'), Buffer.from('id')).subarray(0, 5)
  const entries = `/O <${owner.toString('hex')}> /U <${rc4(key, PADDING).toString('hex')}>`
  return {
    dictionary: `<< /Filter /Standard /V 1 /R 2 /P -64 ${entries} >>`,
    encrypt: (number: number, data: Buffer) =>
      rc4(md5(key, Buffer.from([number & 255, number >> 8, 0, 0, 0])).subarray(0, 10), data),
  }
}

export function makePdf(pages: PdfPage[], options: PdfOptions = {}): FileContent {
  const { name = 'document.pdf', password, catalog = '', scanPixels = 64 } = options
  const lock = password === undefined ? undefined : encryption(password)
  const objects = ['', '']
  const add = (object: string) => `${objects.push(object)} 0 R`
  const stream = (entries: string, plain: Buffer) => {
    const data = lock ? lock.encrypt(objects.length + 1, plain) : plain
    return add(`<< ${entries} /Length ${data.length} >>\nstream\n${data.toString('latin1')}\nendstream`)
  }
  const scan = stream(
    `/Subtype /Image /Width ${scanPixels} /Height ${scanPixels} /ColorSpace /DeviceGray /BitsPerComponent 8 /Filter /FlateDecode`,
    deflateSync(Buffer.alloc(64 * 64).fill(255, 64 * 32)),
  )
  const resources = add(`<< /Font << ${FONTS} >> /XObject << /Scan ${scan} >> >>`)
  const lines = (text: string) => text.split('\n').map((line, index) => textAt(50, 60 + 14 * index, line))
  const kids = pages.map((page) => {
    const {
      content,
      annotations = [],
      entries = '',
      filter,
    } = typeof page === 'string' ? { content: lines(page).join('') } : page
    const contents = stream(
      filter ? `/Filter ${filter}` : '',
      typeof content === 'string' ? Buffer.from(content, 'latin1') : content,
    )
    const annots = annotations.map((annotation) => add(`<< /Type /Annot ${annotation} >>`)).join(' ')
    return add(
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources ${resources} /Contents ${contents} /Annots [${annots}] ${entries} >>`,
    )
  })
  objects[0] = `<< /Type /Catalog /Pages 2 0 R ${catalog} >>`
  objects[1] = `<< /Type /Pages /Count ${kids.length} /Kids [${kids.join(' ')}] >>`
  const encrypt = lock ? `/Encrypt ${add(lock.dictionary)}` : ''

  let file = '%PDF-1.7\n%\xe2\xe3\xcf\xd3\n'
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`
  for (const [index, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, '0')} 00000 n \n`
    file += `${index + 1} 0 obj\n${object}\nendobj\n`
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R /ID [(id) (id)] ${encrypt} >>`
  const bytes = Buffer.from(`${file}${table}${trailer}\nstartxref\n${file.length}\n%%EOF\n`, 'latin1')
  return { name, type: PDF_TYPE, bytes }
}

const OFFICE = 'http://schemas.openxmlformats.org/officeDocument/2006'
const NAMESPACES = Object.entries({
  w: 'http://schemas.openxmlformats.org/wordprocessingml/2006/main',
  wp: 'http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing',
  a: 'http://schemas.openxmlformats.org/drawingml/2006/main',
  r: `${OFFICE}/relationships`,
  m: `${OFFICE}/math`,
}).map(([prefix, uri]) => `xmlns:${prefix}="${uri}"`)
const ROOTS = { header: 'hdr', footer: 'ftr' }

export const wordRun = (text: string) =>
  `<w:r><w:t xml:space="preserve">${text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</w:t></w:r>`
export const wordParagraph = (text: string) => `<w:p>${wordRun(text)}</w:p>`

export type WordOptions = {
  name?: string
  /** The XML in the parts `header`, `footer`, `footnotes`, `comments`, `numbering` and `styles`. */
  parts?: Record<string, string>
  /** The body refers to it by the id `image`. */
  image?: Uint8Array
}

/** Each page is lines of text, or WordprocessingML if it starts with `<`. */
export function makeWord(
  pages: string[],
  { name = 'document.docx', parts = {}, image }: WordOptions = {},
): FileContent {
  const part = (root: string, xml: string) => Buffer.from(`<w:${root} ${NAMESPACES.join(' ')}>${xml}</w:${root}>`)
  const relations = (targets: string[][]) =>
    Buffer.from(
      `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${targets
        .map(
          ([kind, target]) => `<Relationship Id="${kind}" Type="${OFFICE}/relationships/${kind}" Target="${target}"/>`,
        )
        .join('')}</Relationships>`,
    )
  const body = pages
    .map((page) => (page.startsWith('<') ? page : page.split('\n').map(wordParagraph).join('')))
    .join('<w:p><w:r><w:br w:type="page"/></w:r></w:p>')
  const kinds = Object.keys(parts)
  const margins = kinds.filter((kind) => kind in ROOTS).map((kind) => `<w:${kind}Reference r:id="${kind}"/>`)
  const files = {
    '[Content_Types].xml': Buffer.from('<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>'),
    '_rels/.rels': relations([['officeDocument', 'word/document.xml']]),
    'word/document.xml': part('document', `<w:body>${body}<w:sectPr>${margins.join('')}</w:sectPr></w:body>`),
    'word/_rels/document.xml.rels': relations([
      ...kinds.map((kind) => [kind, `${kind}.xml`]),
      ['image', 'media/image'],
    ]),
    ...Object.fromEntries(kinds.map((kind) => [`word/${kind}.xml`, part(ROOTS[kind] ?? kind, parts[kind])])),
    ...(image && { 'word/media/image': image }),
  }
  return { name, type: WORD_TYPE, bytes: Buffer.from(zipSync(files, { mtime: '2020-01-01' })) }
}
