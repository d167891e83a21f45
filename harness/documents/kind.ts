import { isUtf8 } from 'node:buffer'
import type { FileContent } from '../../core/contract/file.js'
import { PDF_TYPE, recognisedType, WORD_TYPE } from '../../core/values/file-types.js'

export type FileKind = 'image' | 'pdf' | 'word' | 'text' | 'other'

export function isText(bytes: Uint8Array): boolean {
  return isUtf8(bytes) && !bytes.includes(0)
}

/** Undefined unless the bytes are UTF-8, or UTF-16 with a byte order mark, which is how Windows saves "Unicode". */
export function textOfBytes(bytes: Uint8Array): string | undefined {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex')
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : undefined
  if (encoding === undefined && !isText(bytes)) return undefined
  const text = new TextDecoder(encoding).decode(bytes)
  return text.includes('\0') ? undefined : text
}

/** The content decides. Where it is not recognised, a file that claims to be a document counts as a broken one. */
export function kindOf({ name, type, bytes }: FileContent): FileKind {
  const recognised = recognisedType(bytes)
  if (recognised?.startsWith('image/')) return 'image'
  if ((recognised ?? type) === PDF_TYPE) return 'pdf'
  if ((recognised ?? type) === WORD_TYPE || type === 'application/msword') return 'word'
  if (textOfBytes(bytes) !== undefined) return 'text'
  if (/\.pdf$/i.test(name)) return 'pdf'
  return /\.docx?$/i.test(name) ? 'word' : 'other'
}
