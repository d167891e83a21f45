// Reads a delivery's bytes as the `body` that expressions see, and the files that came in it.

import { groupBy } from '../../core/collections/group-by.js'
import type { FileContent, FileReference } from '../../core/contract/file.js'
import type { TriggerConfig } from '../../core/contract/trigger.js'
import { mediaType } from '../../core/values/file-types.js'
import type { Json } from '../../core/values/json.js'
import { quoteLongNumbers } from '../../core/values/read-json.js'
import { sha256 } from '../../store/blobs.js'
import { fileOf, readForm } from '../files/content.js'
import { decodeText, parseJson } from '../http/bodies.js'
import { Problem } from '../http/problems.js'
import type { Arrival } from './schemes.js'

export const MOST_FILES = 100
const URL_ENCODED = /^\s*application\/x-www-form-urlencoded/i
/** What curl and fetch call a body when they are told nothing. */
const UNTOLD = /^\s*($|text\/plain|application\/x-www-form-urlencoded)/i

export type Attachment = { reference: FileReference; content: FileContent }
export type Payload = { body: Json; files: Attachment[] }

export function attach(name: string, type: string | undefined, bytes: Uint8Array): Attachment {
  const content = fileOf(name, type, bytes)
  return { content, reference: { id: sha256(bytes), name: content.name, type: content.type, size: bytes.length } }
}

/** A sender cannot be asked to quote its long ids, so they are quoted here and keep every digit. */
function fromJson(text: string): Payload {
  return { body: parseJson(quoteLongNumbers(text)) ?? null, files: [] }
}

/** A field that comes more than once is a list. */
async function fromForm(form: FormData): Promise<Payload> {
  const files: Attachment[] = []
  const fields: [string, Json][] = []
  for (const [name, part] of form) {
    if (typeof part === 'string') fields.push([name, part])
    else {
      if (files.length === MOST_FILES)
        throw new Problem(413, 'too_large', `A delivery may have ${MOST_FILES} files at most.`)
      const file = attach(part.name, part.type, Buffer.from(await part.arrayBuffer()))
      files.push(file)
      fields.push([name, file.reference])
    }
  }
  const entries = [...groupBy(fields, ([name]) => name)].map(([name, parts]) => {
    const values = parts.map(([, value]) => value)
    return [name, values.length === 1 ? values[0] : values]
  })
  return { body: Object.fromEntries(entries), files }
}

function hasReplacement(form: FormData | undefined): boolean {
  return [...(form ?? [])].flat().some((part) => typeof part === 'string' && part.includes('\ufffd'))
}

/** The parser puts U+FFFD for bytes that are not UTF-8. Reading again without the sender's own tells the two apart. */
async function isGarbled(form: FormData, bytes: Buffer, contentType: string): Promise<boolean> {
  if (!hasReplacement(form)) return false
  const masked = bytes
    .toString('latin1')
    .replaceAll('\xef\xbf\xbd', '?')
    .replace(/%ef%bf%bd/gi, '?')
  return hasReplacement(await readForm(Buffer.from(masked, 'latin1'), contentType))
}

export async function readPayload({ scheme }: TriggerConfig, { headers, bytes }: Arrival): Promise<Payload> {
  const { 'content-type': contentType = '' } = headers
  const type = mediaType(contentType)
  const looksLikeJson = UNTOLD.test(contentType) && /^\s*(\{|\[\s*[{"\]\d])/.test(bytes.toString('latin1', 0, 100))
  if (bytes.length === 0 || /[/+]json$/.test(type) || looksLikeJson) return fromJson(decodeText(bytes))

  if (type !== 'multipart/form-data' && !URL_ENCODED.test(contentType)) {
    const file = attach('file', contentType, bytes)
    return { body: file.reference, files: [file] }
  }
  const form = await readForm(bytes, contentType)
  if (form === undefined)
    throw new Problem(400, 'malformed_form', 'The body is not the form that its content type says.')
  if (await isGarbled(form, bytes, contentType))
    throw new Problem(400, 'bad_encoding', "The form's text is not valid UTF-8. Send it in that encoding.")
  const payload = form.get('payload')
  return scheme === 'github' && typeof payload === 'string' ? fromJson(payload) : fromForm(form)
}
