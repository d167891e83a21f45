// What a file that arrives in a request is called, and what type it has.

import type { FileContent } from '../../core/contract/file.js'
import { mediaType, recognisedType, UNKNOWN_TYPE } from '../../core/values/file-types.js'
import { head } from '../../core/values/text.js'

const NAME_LENGTH = 200

export function fileOf(name: string, header: string | undefined, bytes: Uint8Array): FileContent {
  const given = mediaType(header)
  const type = given === UNKNOWN_TYPE ? (recognisedType(bytes) ?? given) : given
  return { name: head(name, NAME_LENGTH), type, bytes }
}

/** Undefined if the bytes are not a form of that content type. */
export function readForm(bytes: Buffer, contentType = ''): Promise<FormData | undefined> {
  return new Response(bytes, { headers: { 'content-type': contentType } }).formData().catch(() => undefined)
}
