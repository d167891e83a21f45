// What one file is sent as, to one model. Whatever is left out of it is said in words.

import { isMedia, type Media, type Part } from '../../core/loop/message.js'
import type { Sight } from '../models/sight.js'
import { IMAGE_TOKENS, partTokens, textTokens } from './estimate.js'
import { headOfResult } from './long-results.js'
import type { OpenedDocument, OpenedFile, OpenedImage, Unreadable } from './opened-file.js'

const UNSEEN = {
  no: {
    why: 'this model cannot see images',
    remedy: "Use a model that can, or name one as its fallback. If it can, give it accepts: ['image'].",
  },
  withheld: {
    why: 'images are kept from this model, as personal data in them cannot be redacted',
    remedy: "To send them all the same, give the model accepts: ['image'].",
  },
}
const TOO_MUCH = "Split it up, or check the model's contextWindow and maxImages."

/** What a request still has room for. `bytes` are those of base64. */
export type Room = { images: number; bytes: number; tokens: number }
/** Why a model does not get all of a file. `remedy` is for people. */
export type Lack = {
  reason: 'missing' | 'unreadable_file' | 'cannot_see' | 'context_overflow'
  problem: string
  remedy?: string
}
/** `isPaged` if the rest of its text is there to be read with `read_result`. */
export type Shown = { parts: Part[]; lack?: Lack; isPaged?: boolean }

/** The model that files are shown to. */
export interface Viewer {
  sight: Sight
  holdsSecret(text: string): boolean
}

/** A file that has not been opened yet. */
export interface Source {
  name: string
  open(): Promise<OpenedFile>
  openScans(document: OpenedDocument, count: number): Promise<OpenedImage | Unreadable>
}

/** How much of a request a file may take, and in which form. */
export interface Allowance {
  room: Room
  /** With `plain`, a PDF goes as its text and its scans. With `text`, no image goes either. */
  form: 'full' | 'plain' | 'text'
  /** With this, a file may be shown in part. Its text then takes up to `limit` tokens. */
  paging?: { handle: string; limit: number }
}

export function roomAfter(room: Room, parts: Part[]): Room {
  const media = parts.filter(isMedia)
  return {
    images: media.reduce((left, { pages }) => left - pages, room.images),
    bytes: media.reduce((left, { url }) => left - url.length, room.bytes),
    tokens: parts.reduce((left, part) => left - partTokens(part), room.tokens),
  }
}

export function fitsIn(room: Room, parts: Part[]): boolean {
  return Object.values(roomAfter(room, parts)).every((left) => left >= 0)
}

export function note(text: string): Part {
  return { type: 'text', text: `[${text}]` }
}

export function lacking(lack: Lack, parts: Part[] = []): Shown {
  return { parts: [...parts, note(`${lack.problem} Do not guess at what you have not been shown.`)], lack }
}

/** `subject` says what has to be seen, as in `The file "a.png" is an image`. */
export function cannotSee(subject: string, images: Exclude<Sight['images'], 'yes'>): Lack {
  return { reason: 'cannot_see', problem: `${subject}, and ${UNSEEN[images].why}.`, remedy: UNSEEN[images].remedy }
}

function noRoom(problem: string): Lack {
  return { reason: 'context_overflow', problem, remedy: TOO_MUCH }
}

/** As many of the pictures as fit. `isWhole` is false if the file has more than these. */
function showPictures(title: string, { pictures }: OpenedImage, room: Room, isWhole: boolean): Shown {
  const parts: Media[] = []
  for (const { url, tokens, detail } of pictures) {
    const next: Media = { type: 'image', name: detail ? `${title}, ${detail}` : title, url, pages: 1, tokens }
    if (!fitsIn(room, [...parts, next])) break
    parts.push(next)
  }
  if (isWhole && parts.length === pictures.length) return { parts }
  const which =
    parts.length === 0 ? 'is not shown as an image' : `is shown only up to ${pictures[parts.length - 1]?.detail}`
  return lacking(noRoom(`${title} ${which}, as a request to this model has no room for more images.`), parts)
}

async function showScans(
  title: string,
  { source, document }: { source: Source; document: OpenedDocument },
  { sight, holdsSecret }: Viewer,
  { room, form, paging }: Allowance,
): Promise<Shown> {
  const { scans } = document
  const subject = `${title} has ${scans.length === 1 ? `a scan as page ${scans[0]}` : `${scans.length} scanned pages`}`
  if (sight.images !== 'yes') return lacking(cannotSee(subject, sight.images))
  if (form === 'text') return { parts: [note(`${title} no longer shows its scanned pages, to save room.`)] }
  if (holdsSecret(document.text))
    return lacking({
      reason: 'unreadable_file',
      problem: `${subject}, where a secret in its text could not be redacted.`,
    })
  const count = Math.max(0, Math.min(scans.length, room.images, Math.floor(room.tokens / IMAGE_TOKENS)))
  if (count === 0 || (count < scans.length && paging === undefined))
    return lacking(noRoom(`${subject}, and a request to this model has room for ${count} more images.`))
  const opened = await source.openScans(document, count)
  if (opened.kind === 'unreadable') return lacking({ reason: 'unreadable_file', problem: opened.problem })
  return showPictures(title, opened, room, count === scans.length)
}

/** A provider reads a PDF's text and looks at each of its pages. */
function asPdf(title: string, { content, text, pageCount }: OpenedDocument): Media {
  const url = `data:application/pdf;base64,${Buffer.from(content.bytes).toString('base64')}`
  return { type: 'pdf', name: title, url, pages: pageCount, tokens: textTokens(text) + pageCount * IMAGE_TOKENS }
}

async function showDocument(
  title: string,
  { source, document }: { source: Source; document: OpenedDocument },
  viewer: Viewer,
  allowance: Allowance,
): Promise<Shown> {
  const { room, form, paging } = allowance
  const takesPdf = document.kind === 'pdf' && !document.isEncrypted && form === 'full' && viewer.sight.pdf
  if (takesPdf && !viewer.holdsSecret(document.text)) {
    const parts = [asPdf(title, document)]
    if (fitsIn(room, parts)) return { parts }
  }
  const body = paging ? headOfResult(document.text, paging.handle, paging.limit) : document.text
  const heading = document.kind === 'text' ? title : `${title}, as text without its pictures`
  // The text cannot close its section and go on as the user.
  const text: Part = {
    type: 'text',
    text: `[${heading}:]\n<file>\n${body.replace(/<(?=\/file\s*>)/gi, '&lt;')}\n</file>`,
  }
  if (paging === undefined && partTokens(text) > room.tokens) {
    const sizes = `about ${partTokens(text)} tokens, and a request to this model has room for ${Math.max(0, room.tokens)}`
    return lacking(noRoom(`${title} is too long to be shown. It takes ${sizes}.`))
  }
  const isPaged = body !== document.text
  if (document.scans.length === 0) return { parts: [text], isPaged }
  const scans = await showScans(title, { source, document }, viewer, { ...allowance, room: roomAfter(room, [text]) })
  return { parts: [text, ...scans.parts], lack: scans.lack, isPaged }
}

export async function showFile(source: Source, viewer: Viewer, allowance: Allowance): Promise<Shown> {
  const title = `The file ${JSON.stringify(source.name)}`
  const file = await source.open()
  if (file.kind === 'unreadable') return lacking({ reason: 'unreadable_file', problem: file.problem })
  if (file.kind !== 'image') return showDocument(title, { source, document: file }, viewer, allowance)
  if (viewer.sight.images !== 'yes') return lacking(cannotSee(`${title} is an image`, viewer.sight.images))
  if (allowance.form === 'text') return { parts: [note(`${title} is an image that is no longer shown, to save room.`)] }
  return showPictures(title, file, allowance.room, true)
}
