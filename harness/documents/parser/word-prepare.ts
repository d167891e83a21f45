// mammoth leaves out some of what a reader of a Word file sees. This writes that into the body, as ordinary text.

import { type Document, type Element, type Node, XMLSerializer } from '@xmldom/xmldom'
import { UnreadableFile } from '../unreadable.js'
import { isXml, type Parts, type Relation, relationsOf, xmlOf } from './word-archive.js'
import { labeller } from './word-numbering.js'
import { attribute, child, children, descendants, isOn } from './xml.js'

/** Unicode keeps these two for a program's own use. The second stands on both sides of a large picture's part. */
export const PAGE_MARK = '\uFDD0'
export const PICTURE_MARK = '\uFDD1'
/** A tenth of A4, in Word's unit of 1/360,000 cm. */
const LARGE_PICTURE = (21 * 29.7 * 360_000 ** 2) / 10
const UNITS = new Map(Object.entries({ pt: 12_700, in: 914_400, cm: 360_000, mm: 36_000, px: 9525 }))

/** The XML parts, as mammoth is to read them. */
export function prepare(parts: Parts): Parts {
  const main = relationsOf(parts, '').find(({ kind }) => kind === 'officeDocument')?.part ?? ''
  const document = xmlOf(parts, main)
  const body = child(document, 'body')
  if (!document || !body) throw new UnreadableFile('broken', 'is labelled as a Word file, but holds no Word document.')
  if (descendants(body, 'altChunk').length > 0)
    throw new UnreadableFile('unsupported', 'holds text in another format, which only Word converts. Save it in Word.')
  const relations = relationsOf(parts, main)
  const related = (wanted: string): Element | undefined =>
    xmlOf(parts, relations.find(({ kind }) => kind === wanted)?.part)

  // Of two forms of the same thing, such as a text box, mammoth reads the fallback.
  for (const choice of descendants(body, 'Choice')) remove(choice)
  markPages(body)
  markPictures(body, relations)
  numberParagraphs(body, labeller(related('numbering'), related('styles')))
  addMargins(body, parts, relations)

  const prepared = Object.fromEntries(Object.entries(parts).filter(([part]) => isXml(part)))
  const notes = relations.filter(({ kind }) => kind === 'footnotes' || kind === 'endnotes')
  for (const [part, root] of [
    [main, document] as const,
    ...notes.map(({ part }) => [part, xmlOf(parts, part)] as const),
  ]) {
    if (root === undefined) continue
    spellOut(root)
    prepared[part] = Buffer.from(new XMLSerializer().serializeToString(root))
  }
  return prepared
}

/** The elements of the path, one in the other, with the text in the last. */
function make(near: Element, path: string[], text = ''): Node {
  const document = documentOf(near)
  const { namespaceURI, prefix } = document.documentElement as Element
  return path.reduceRight<Node>((inner, name) => {
    const element = document.createElementNS(namespaceURI, prefix ? `${prefix}:${name}` : name)
    element.appendChild(inner)
    return element
  }, document.createTextNode(text))
}

const remove = (element: Element): void => void element.parentNode?.removeChild(element)
const putBefore = (element: Element, node: Node): void => void element.parentNode?.insertBefore(node, element)
const documentOf = (element: Element): Document => element.ownerDocument as Document
const parentOf = (element: Element): Element => element.parentNode as Element
const textOf = (element: Element): string =>
  descendants(element, 't')
    .map(({ textContent }) => textContent)
    .join('')

function unwrap(element: Element): void {
  for (const inner of children(element)) putBefore(element, inner)
  remove(element)
}

function prepend(paragraph: Element, text: string): void {
  paragraph.insertBefore(make(paragraph, ['r', 't'], text), paragraph.firstChild)
}

function markPages(body: Element): void {
  const breaks = descendants(body, 'br').filter((element) => attribute(element, 'type') === 'page')
  for (const element of [...breaks, ...descendants(body, 'lastRenderedPageBreak')])
    putBefore(element, make(element, ['t'], PAGE_MARK))
  for (const paragraph of descendants(body, 'p'))
    if (isOn(child(paragraph, 'pPr', 'pageBreakBefore'))) prepend(paragraph, PAGE_MARK)
  // A section's properties stand in its last paragraph, and say how the section begins.
  const sections = descendants(body, 'sectPr').filter((section) => parentOf(section).localName !== 'sectPrChange')
  for (const [index, section] of sections.slice(0, -1).entries()) {
    if (attribute(child(sections[index + 1], 'type')) === 'continuous') continue
    parentOf(parentOf(section)).appendChild(make(section, ['r', 't'], PAGE_MARK))
  }
}

function markPictures(body: Element, relations: Relation[]): void {
  for (const drawing of ['drawing', 'pict', 'object'].flatMap((name) => descendants(body, name))) {
    const [blip, old] = [descendants(drawing, 'blip')[0], descendants(drawing, 'imagedata')[0]]
    const area = old ? areaOfShape(parentOf(old)) : areaOfExtent(descendants(drawing, 'extent')[0])
    const { part } = relations.find(({ id }) => id === (attribute(blip, 'embed') ?? attribute(old, 'id'))) ?? {}
    // mammoth gives a picture's description, and nothing for one that has none.
    const [properties] = descendants(drawing, 'docPr')
    const isDescribed = attribute(properties, 'descr')?.trim() || attribute(properties ?? old, 'title')
    if (area >= LARGE_PICTURE) putBefore(drawing, make(drawing, ['t'], PICTURE_MARK + (part ?? '') + PICTURE_MARK))
    else if ((blip ?? old) && !isDescribed) putBefore(drawing, make(drawing, ['t'], '[Picture]'))
  }
}

function areaOfExtent(extent: Element | undefined): number {
  return Number(attribute(extent, 'cx')) * Number(attribute(extent, 'cy'))
}

/** A file that began as a .doc has its pictures in shapes, with a style such as `width:451.5pt;height:8in`. */
function areaOfShape(shape: Element): number {
  const sides = (attribute(shape, 'style') ?? '').matchAll(/(?:^|;)\s*(?:width|height):\s*([\d.]+)(\w*)/g)
  const [width = 0, height = 0] = Array.from(sides, ([, length, unit = '']) => Number(length) * (UNITS.get(unit) ?? 0))
  return width * height
}

function numberParagraphs(body: Element, labelOf: (paragraph: Element) => string | undefined): void {
  for (const paragraph of descendants(body, 'p')) {
    if (child(paragraph, 'pPr', 'rPr', 'del') || child(paragraph, 'pPr', 'rPr', 'moveFrom')) continue
    const label = labelOf(paragraph)
    // The number goes on the page where its paragraph begins.
    if (label) prepend(paragraph, `${textOf(paragraph).startsWith(PAGE_MARK) ? PAGE_MARK : ''}${label} `)
  }
}

/** Each different header once before the text, and each footer after it. */
function addMargins(body: Element, parts: Parts, relations: Relation[]): void {
  const start = body.firstChild
  for (const [kind, title] of Object.entries({ header: 'Header', footer: 'Footer' })) {
    const seen = new Set([''])
    for (const reference of descendants(body, `${kind}Reference`)) {
      const margin = xmlOf(parts, relations.find(({ id }) => id === attribute(reference, 'id'))?.part)
      if (margin === undefined || seen.has(textOf(margin).trim())) continue
      seen.add(textOf(margin).trim())
      // Their links and pictures are listed in a part that mammoth does not read.
      for (const link of descendants(margin, 'hyperlink')) unwrap(link)
      for (const picture of [...descendants(margin, 'blip'), ...descendants(margin, 'imagedata')]) remove(picture)
      const content = children(margin).map((element) => documentOf(body).importNode(element, true))
      const line = (text: string): Node => make(body, ['p', 'r', 't'], text)
      for (const node of [line(`[${title}]`), ...content, line(`[End of ${kind}]`)])
        body.insertBefore(node, kind === 'header' ? start : null)
    }
  }
}

function spellOut(root: Element): void {
  // A simple field holds such things as the values of a mail merge.
  for (const name of ['fldSimple', 'dir', 'bdo', 'ruby', 'rubyBase'])
    for (const element of descendants(root, name)) unwrap(element)
  for (const name of ['cr', 'ptab'])
    for (const element of descendants(root, name)) putBefore(element, make(element, ['tab']))
  for (const run of descendants(root, 'r')) if (isOn(child(run, 'rPr', 'vanish'))) remove(run)
  for (const list of descendants(root, 'ddList')) {
    const chosen = descendants(list, 'listEntry')[
      Number(attribute(child(list, 'result') ?? child(list, 'default')) ?? 0)
    ]
    putBefore(parentOf(parentOf(list)), make(list, ['t'], attribute(chosen)))
  }
  for (const paragraph of descendants(root, 'oMathPara')) unwrap(paragraph)
  for (const equation of descendants(root, 'oMath')) {
    const symbols = descendants(equation, 't').map(({ textContent }) => textContent)
    putBefore(equation, make(equation, ['r', 't'], `[Equation, without its layout: ${symbols.join(' ')}]`))
  }
  // A row that begins further right has no cells for the columns that it skips.
  for (const skipped of descendants(root, 'gridBefore')) {
    const row = parentOf(parentOf(skipped))
    if (row.localName !== 'tr') continue
    for (let count = Math.min(Number(attribute(skipped)), 63); count > 0; count--)
      row.insertBefore(make(row, ['tc', 'p']), row.firstChild)
  }
}
