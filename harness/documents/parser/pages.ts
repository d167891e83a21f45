// What holds for the pages of every format.

import { type Canvas, createCanvas } from '@napi-rs/canvas'
import { MAX_PAGES, MAX_PIXELS } from '../limits.js'
import { noSuchPage, UnreadableFile } from '../unreadable.js'

/** A stamp, a fax header or a signing service's footer on a scan stays below this many characters. */
export const STAMP_CHARACTERS = 500
/** This makes A4 about 150 dpi, and is less than any provider's limit. */
const LONG_SIDE_PIXELS = 1800

export function checkPageCount(count: number): void {
  if (count === 0) throw new UnreadableFile('empty', 'has no pages.')
  if (count > MAX_PAGES)
    throw new UnreadableFile('too_large', `has ${count} pages, and the limit is ${MAX_PAGES}. Split it up.`)
}

export function checkPageNumber(page: number, count: number): void {
  if (!Number.isInteger(page) || page < 1 || page > count) throw noSuchPage(page, count)
}

export function tooManyPixels(page: number): UnreadableFile {
  const problem = `has a picture of more than ${MAX_PIXELS / 1e6} million pixels on page ${page}. Scan it at 300 dpi.`
  return new UnreadableFile('too_large', problem)
}

/** A JPEG of what `draw` paints on a white sheet. The sheet is `scale` times the given size. */
export async function drawPage(
  { width, height }: { width: number; height: number },
  draw: (canvas: Canvas, scale: number) => Promise<void> | void,
): Promise<Uint8Array> {
  const scale = LONG_SIDE_PIXELS / Math.max(width, height)
  const pixels = (length: number): number => Math.max(1, Math.round(length * scale))
  const canvas = createCanvas(pixels(width), pixels(height))
  Object.assign(canvas.getContext('2d'), { fillStyle: 'white' }).fillRect(0, 0, canvas.width, canvas.height)
  await draw(canvas, scale)
  return canvas.encode('jpeg', 85)
}
