// Tells a scan from a page of text, by what the page paints.

import { AnnotationMode, OPS, type PDFPageProxy, Util } from 'pdfjs-dist/legacy/build/pdf.mjs'
import { STAMP_CHARACTERS } from './pages.js'

type Paint = { hasPicture: boolean; hasLargePicture: boolean; visibleCharacters: number; curves: number }

/** Shares of the page. A logo stays below the second. */
const SMALLEST_PICTURE = 0.002
const LARGE_PICTURE = 0.1
const COVERING_PICTURE = 0.8
const INVISIBLE_TEXT = 3
/** A few words that were turned into outlines have this many, and a table's rules have none. */
const CURVES_OF_LETTERING = 1000
/** In pdf.js's paths, each step's code is followed by this many coordinates: move, line, two kinds of curve, close. */
const COORDINATES = [2, 2, 6, 4, 0]
/** Replacement, control and private characters, which a font gives that does not say what its glyphs mean. */
const MEANINGLESS = /[\uFFFD\p{Co}]|[^\P{Cc}\s]/gu

function curvesIn(path: ArrayLike<number>): number {
  let curves = 0
  for (let at = 0; at < path.length; at++) {
    const coordinates = COORDINATES[path[at] ?? 0] ?? 0
    if (coordinates > 2) curves++
    at += coordinates
  }
  return curves
}

/**
 * The pictures themselves were left out of the operators. But a picture always fills the unit square, so its place
 * shows as a transform that makes this square large, and under which nothing else is drawn.
 */
export async function paintOf(page: PDFPageProxy): Promise<Paint> {
  const { fnArray, argsArray } = await page.getOperatorList({ annotationMode: AnnotationMode.DISABLE })
  const { width, height } = page.getViewport({ scale: 1 / page.userUnit })
  let state = { matrix: [1, 0, 0, 1, 0, 0], textMode: 0 }
  const saved: (typeof state)[] = []
  let [place, pictures, visibleCharacters, curves] = [0, 0, 0, 0]

  const transform = (by: number[]): void => {
    state = { ...state, matrix: Util.transform(state.matrix, by) }
    const [a = 0, b = 0, c = 0, d = 0] = state.matrix
    place = Math.abs(a * d - b * c) / (width * height)
  }
  const settle = (): void => {
    if (place >= SMALLEST_PICTURE) pictures += place
    // Some programs put the text that they recognised in a scan behind it.
    if (place >= COVERING_PICTURE) visibleCharacters = 0
    place = 0
  }
  for (const [index, operator] of fnArray.entries()) {
    const args = argsArray[index]
    if (operator === OPS.save || operator === OPS.paintFormXObjectBegin) saved.push(state)
    if (operator === OPS.restore || operator === OPS.paintFormXObjectEnd) {
      settle()
      state = saved.pop() ?? state
    } else if (operator === OPS.transform) {
      settle()
      transform(args)
    } else if (operator === OPS.paintFormXObjectBegin && args[0]) transform(args[0])
    else if (operator === OPS.setTextRenderingMode) state = { ...state, textMode: args[0] }
    else if (operator === OPS.showText) {
      place = 0
      if (state.textMode !== INVISIBLE_TEXT) visibleCharacters += args[0].filter(isGlyph).length
    } else if (operator === OPS.constructPath && args[0] !== OPS.endPath) {
      place = 0
      curves += curvesIn(args[1][0] ?? [])
    } else if (operator === OPS.shadingFill) place = 0
  }
  settle()
  return { hasPicture: pictures > 0, hasLargePicture: pictures >= LARGE_PICTURE, visibleCharacters, curves }
}

/** The numbers between glyphs are spacing. */
function isGlyph(item: unknown): boolean {
  return typeof item !== 'number'
}

/** Whether the page has to be looked at, because its text is not what a reader sees on it. */
export function isScanned(text: string, { hasPicture, hasLargePicture, visibleCharacters, curves }: Paint): boolean {
  const letters = text.replace(/\s/g, '').length
  if ((text.match(MEANINGLESS)?.length ?? 0) > letters / 5) return true
  if (visibleCharacters === 0 || letters === 0) return hasPicture || curves > 0 || visibleCharacters > 0
  return visibleCharacters < STAMP_CHARACTERS && (hasLargePicture || curves > CURVES_OF_LETTERING)
}
