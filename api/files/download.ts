import type { FastifyReply } from 'fastify'
import type { FileContent } from '../../core/contract/file.js'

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
