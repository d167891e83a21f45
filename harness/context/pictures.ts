// Makes of an image file what every provider takes: PNG or JPEG, upright, and of a modest size.

import type { Metadata, Sharp } from 'sharp'
import type { FileContent } from '../../core/contract/file.js'
import { messageOf } from '../../core/errors/thrown.js'
import { UnreadableFile } from '../documents/read.js'
import { IMAGE_TOKENS } from './estimate.js'

/** Claude refuses a longer side in a request with many images. */
const LONGEST_SIDE = 2000
const LARGEST_UNCHANGED = 1_000_000
const MOST_PIXELS = 120_000_000
const MOST_PICTURES = 100
const PIXELS_PER_TOKEN = 750
/** The pieces of a long image overlap, so that each line of text is whole in one of them. */
const OVERLAP = 100
const FORMATS = ['png', 'jpeg', 'gif', 'webp', 'tiff', 'heif']

/** `detail` says which part of its file it is, unless it is all of it. */
export type Picture = { url: string; tokens: number; detail?: string }

function pictureOf(format: string, bytes: Uint8Array, { width, height }: { width: number; height: number }): Picture {
  const url = `data:image/${format};base64,${Buffer.from(bytes).toString('base64')}`
  return { url, tokens: Math.max(IMAGE_TOKENS, Math.ceil((width * height) / PIXELS_PER_TOKEN)) }
}

/** A long image, such as a whole web page or a till receipt, is cut up. Shrunk to fit, it could not be read. */
async function piecesOf(image: Sharp, room: number): Promise<Picture[]> {
  const { width, height } = (await image.metadata()).autoOrient
  const [short, long] = [Math.min(width, height), Math.max(width, height)]
  const scale = Math.min(1, LONGEST_SIDE / (long > 2 * short ? short : long))
  const [across, along] = [Math.max(1, Math.round(short * scale)), Math.round(long * scale)]
  const count = Math.max(1, Math.ceil((along - OVERLAP) / (LONGEST_SIDE - OVERLAP)))
  if (count > room) throw new Error(`it would make more than ${MOST_PICTURES} images`)
  const isTall = height > width
  const scaled = image
    .autoOrient()
    .resize(isTall ? across : along, isTall ? along : across, { fit: 'fill' })
    .flatten({ background: 'white' })
  const length = Math.min(along, Math.ceil((along - OVERLAP) / count) + OVERLAP)
  const pieces: Picture[] = []
  for (let index = 0; index < count; index++) {
    const start = Math.min(index * (length - OVERLAP), along - length)
    const region = isTall
      ? { left: 0, top: start, width: across, height: length }
      : { left: start, top: 0, width: length, height: across }
    const bytes = await scaled.clone().extract(region).jpeg({ quality: 85 }).toBuffer()
    pieces.push(pictureOf('jpeg', bytes, region))
  }
  return pieces
}

function needsNoChange({ format, width, height, orientation = 1, space }: Metadata, size: number): boolean {
  const isSmall = size <= LARGEST_UNCHANGED && Math.max(width, height) <= LONGEST_SIDE
  return (format === 'png' || format === 'jpeg') && isSmall && orientation === 1 && space !== 'cmyk'
}

async function convert(open: (page: number) => Sharp, bytes: Uint8Array): Promise<Picture[]> {
  const metadata = await open(0).metadata()
  const { format, pages = 1 } = metadata
  if (!FORMATS.includes(format)) throw new Error(`its format is ${format}`)
  if (needsNoChange(metadata, bytes.length)) {
    // Decoding finds a file that was cut short, for which a provider would refuse the whole request.
    await open(0).resize(8, 8).raw().toBuffer()
    return [pictureOf(format, bytes, metadata)]
  }
  // A fax is a TIFF of several pages. In other formats, they are the frames of an animation.
  const isPaged = format === 'tiff'
  const pictures: Picture[] = []
  for (let page = 0; page < (isPaged ? pages : 1); page++) {
    const pieces = await piecesOf(open(page), MOST_PICTURES - pictures.length)
    const which = pages === 1 ? [] : [isPaged ? `page ${page + 1}` : `only the first of its ${pages} frames`]
    for (const [index, piece] of pieces.entries()) {
      const details = [...which, ...(pieces.length > 1 ? [`piece ${index + 1} of ${pieces.length}`] : [])]
      pictures.push({ ...piece, detail: details.join(', ') || undefined })
    }
  }
  return pictures
}

/** Goes by the bytes, whatever type the file is said to have. Throws UnreadableFile. */
export async function picturesOf({ name, bytes }: FileContent): Promise<Picture[]> {
  const { default: sharp } = await import('sharp')
  const open = (page: number): Sharp => sharp(bytes, { page, failOn: 'error', limitInputPixels: MOST_PIXELS })
  return convert(open, bytes).catch((error: unknown) => {
    const [cause] = messageOf(error).split('\n')
    throw new UnreadableFile('broken', `cannot be read as an image (${cause}). Save it again as a PNG or a JPEG.`, name)
  })
}
