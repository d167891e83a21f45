// A page's text, with what was entered in its form fields and written on it.

import { type PDFPageProxy, Util } from 'pdfjs-dist/legacy/build/pdf.mjs'
import { groupBy } from '../../../core/collections/group-by.js'
import { splitColumns } from './columns.js'
import { layOut, type Span } from './layout.js'

/** The part of pdf.js's annotations that is used here. It has no type for them. */
type Annotation = {
  subtype: string
  rect: number[]
  hidden?: boolean
  contentsObj?: { str: string }
  fieldType?: string
  fieldName?: string
  alternativeText?: string
  fieldValue?: string | string[] | null
  options?: { exportValue: string; displayValue: string }[]
  checkBox?: boolean
  exportValue?: string
  radioButton?: boolean
  buttonValue?: string
}
/** `degrees` is the direction of the writing, and the span's place is given as if the page were turned to match. */
type Turned = Span & { degrees: number }

const FIELD_SIZE = 10
const VERTICAL = -1
/** Chromium, for one, writes common Chinese characters as the radicals that look the same. */
const LOOKALIKES = /[\u2E80-\u2FD5\uFB00-\uFDFF\uFE70-\uFEFC]/g

function place(x: number, y: number, degrees: number): { left: number; baseline: number; degrees: number } {
  const [cos, sin] = [Math.cos((degrees * Math.PI) / 180), Math.sin((degrees * Math.PI) / 180)]
  return { left: x * cos + y * sin, baseline: y * cos - x * sin, degrees }
}

function fieldValueOf({ fieldValue, options = [], ...field }: Annotation): string {
  const ticked = (value: string | undefined): boolean => fieldValue === value && value !== 'Off'
  if (field.checkBox) return ticked(field.exportValue) ? '☒' : '☐'
  if (field.radioButton) return `${ticked(field.buttonValue) ? '☒' : '☐'} ${field.buttonValue ?? ''}`
  if (field.fieldType === 'Btn') return ''
  const shown = (value: string): string =>
    options.find(({ exportValue }) => exportValue === value)?.displayValue ?? value
  return [fieldValue ?? []].flat().map(shown).join(', ')
}

function noteOf(annotation: Annotation): string | undefined {
  const { subtype, hidden, alternativeText, fieldName, contentsObj } = annotation
  if (hidden || subtype === 'Link' || subtype === 'Popup') return undefined
  const [label, value] =
    subtype === 'Widget' ? [alternativeText || fieldName, fieldValueOf(annotation)] : ['Note', contentsObj?.str]
  return value?.trim() ? `[${label}: ${value.trim().replace(/\s*[\r\n]\s*/g, ' / ')}]` : undefined
}

export async function textOf(page: PDFPageProxy): Promise<string> {
  const viewport = page.getViewport({ scale: 1 })
  const spans: Turned[] = []
  // pdf.js's own normalising would also turn the micro sign into a Greek letter.
  for (const item of (await page.getTextContent({ disableNormalization: true })).items) {
    if (!('str' in item) || item.str.trim() === '') continue
    const [a, b, c, d, x, y] = Util.transform(viewport.transform, item.transform)
    // The lines that were recognised in a scan are a little askew.
    const degrees = (Math.round((Math.atan2(b, a) * 180) / Math.PI / 15) * 15 + 360) % 360
    spans.push({
      ...place(x, y, degrees),
      ...(item.dir === 'ttb' && { degrees: VERTICAL }),
      text: item.str.replace(LOOKALIKES, (character) => character.normalize('NFKC')),
      width: item.width * page.userUnit,
      size: Math.hypot(c, d) || 1,
    })
  }

  const directions = [...groupBy(spans, ({ degrees }) => degrees).values()]
  const letters = (group: Span[]): number => group.reduce((sum, { text }) => sum + text.length, 0)
  const [main = [], ...others] = directions.sort((one, other) => letters(other) - letters(one))
  const degrees = main[0]?.degrees ?? 0
  for (const annotation of (await page.getAnnotations()) as Annotation[]) {
    const text = noteOf(annotation)
    if (text === undefined) continue
    const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = viewport.convertToViewportRectangle(annotation.rect)
    const [one, other] = [place(x1, y1, degrees), place(x2, y2, degrees)]
    const [left, width] = [Math.min(one.left, other.left), Math.abs(one.left - other.left)]
    const baseline = (one.baseline + other.baseline) / 2 + FIELD_SIZE / 3
    insertBesideNearest(main, { text, left, width, baseline, size: FIELD_SIZE, degrees })
  }
  return [main, ...others].flatMap(blocksOf).join('\n\n')
}

function blocksOf(spans: Turned[]): string[] {
  if (spans[0]?.degrees === VERTICAL) return [spans.map(({ text }) => text).join('')]
  return splitColumns(spans).map(layOut)
}

/** Columns are told apart by the order of the spans, and a field belongs to the column of its label. */
function insertBesideNearest(spans: Turned[], field: Turned): void {
  const distances = spans.map(({ left, width, baseline }) =>
    Math.hypot(Math.max(0, left - field.left, field.left - left - width), 3 * (baseline - field.baseline)),
  )
  const nearest = distances.reduce((least, distance) => Math.min(least, distance), Number.POSITIVE_INFINITY)
  spans.splice(distances.indexOf(nearest) + 1, 0, field)
}
