// Files over HTTP: the name and type of one that arrives, and the headers of one that is sent.

import type { FastifyReply } from 'fastify'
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

/** Whatever the file holds, a browser must not run it as a page of this origin. */
export function sendFile(reply: FastifyReply, file: FileContent): FastifyReply {
  const name = [...Buffer.from(file.name)].map((byte) =>
    /[\w.-]/.test(String.fromCharCode(byte)) ? String.fromCharCode(byte) : `%${byte.toString(16).padStart(2, '0')}`,
  )
  const headers = {
    'content-disposition': `attachment; filename*=UTF-8''${name.join('')}`,
    'content-security-policy': 'sandbox',
  }
  return reply.type(file.type).headers(headers).send(file.bytes)
}
