// What a file that arrives in a request is called, and what type it has.

import type { FileContent } from '../../core/contract/file.js'
import { head } from '../../core/values/text.js'
import { UNKNOWN_TYPE } from '../../store/files.js'

const NAME_LENGTH = 200
/** The images that models take, by their first bytes in hex. */
const IMAGE_SIGNATURES = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
}

export function mediaType(header = ''): string {
  const type = /^\s*([\w.+-]{1,100}\/[\w.+-]{1,100})\s*(;|$)/.exec(header)?.[1]?.toLowerCase()
  // curl names this type when it is told none.
  return type === undefined || type === 'application/x-www-form-urlencoded' ? UNKNOWN_TYPE : type
}

/** An image that was sent without a type can still go into a prompt. */
function withKnownType(file: FileContent): FileContent {
  if (file.type !== UNKNOWN_TYPE) return file
  const start = Buffer.from(file.bytes.subarray(0, 12)).toString('hex')
  const [type = UNKNOWN_TYPE] = Object.entries(IMAGE_SIGNATURES).find(([, signature]) => signature.test(start)) ?? []
  return { ...file, type }
}

export function fileOf(name: string, type: string | undefined, bytes: Uint8Array): FileContent {
  return withKnownType({ name: head(name, NAME_LENGTH), type: mediaType(type), bytes })
}

/** Undefined if the bytes are not a form of that content type. */
export function readForm(bytes: Buffer, contentType = ''): Promise<FormData | undefined> {
  return new Response(bytes, { headers: { 'content-type': contentType } }).formData().catch(() => undefined)
}
