// A Word file is a zip archive of XML parts and pictures.

import { posix } from 'node:path'
import type { Element } from '@xmldom/xmldom'
import { unzipSync } from 'fflate'
import { textOfBytes } from '../kind.js'
import { MAX_UNPACKED_BYTES, MAX_XML_BYTES, MB } from '../limits.js'
import { UnreadableFile } from '../unreadable.js'
import { descendants, parseXml } from './xml.js'

export type Parts = Record<string, Uint8Array>
/** `kind` is the last word of its type, such as `header`. */
export type Relation = { id: string; kind: string; part: string }

const COMPOUND_FILE = 'd0cf11e0a1b11ae1'

export const isXml = (part: string): boolean => /\.(xml|rels)$/i.test(part)

export function unpack(bytes: Uint8Array): Parts {
  checkIsZip(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length))
  let [all, xml] = [0, 0]
  // This pass only reads the sizes. A part is never unpacked to more than the size that it declares.
  unzipSync(bytes, {
    filter({ name, size, originalSize }) {
      all += Math.max(size, originalSize)
      if (isXml(name)) xml += Math.max(size, originalSize)
      return false
    },
  })
  if (all <= MAX_UNPACKED_BYTES && xml <= MAX_XML_BYTES) return unzipSync(bytes)
  const limit = xml > MAX_XML_BYTES ? `${MAX_XML_BYTES / MB} MB of XML` : `${MAX_UNPACKED_BYTES / MB} MB`
  throw new UnreadableFile('too_large', `unpacks to more than ${limit}. Split it up.`)
}

function checkIsZip(bytes: Buffer): void {
  if (bytes.toString('latin1', 0, 2) === 'PK') return
  if (bytes.toString('hex', 0, 8) !== COMPOUND_FILE)
    throw new UnreadableFile('broken', 'is labelled as a Word file, but its content is something else.')
  if (bytes.includes(Buffer.from('EncryptedPackage', 'utf16le')))
    throw new UnreadableFile('encrypted', 'is protected by a password. Save a copy without one.')
  throw new UnreadableFile('unsupported', 'is in the old .doc format. Save it as .docx or as a PDF.')
}

export function xmlOf(parts: Parts, part: string | undefined): Element | undefined {
  const bytes = parts[part ?? '']
  return bytes && parseXml(textOfBytes(bytes) ?? '')
}

/** What a part refers to. The archive itself is the part ''. */
export function relationsOf(parts: Parts, part: string): Relation[] {
  const { dir, base } = posix.parse(part)
  return descendants(xmlOf(parts, posix.join(dir, '_rels', `${base}.rels`)), 'Relationship').map((relation) => ({
    id: relation.getAttribute('Id') ?? '',
    kind: posix.basename(relation.getAttribute('Type') ?? ''),
    part: posix.resolve('/', dir, relation.getAttribute('Target') ?? '').slice(1),
  }))
}
