import type { FastifyRequest } from 'fastify'
import { z } from 'zod'
import { type FileContent, FileReference } from '../../core/contract/file.js'
import { label } from '../../core/contract/values.js'
import { ownershipOf } from '../../core/people/principal.js'
import { mediaType, UNKNOWN_TYPE } from '../../core/values/file-types.js'
import { MAX_VALUE_BYTES } from '../../core/values/value-error.js'
import { getFile, putFile } from '../../store/files.js'
import { fileReaderOf } from '../access/roles.js'
import type { ApiContext, App } from '../context.js'
import { readRawBodies } from '../http/bodies.js'
import { binary, downloadReplies, idParams, replies } from '../http/parameters.js'
import { invalid, notFound } from '../http/problems.js'
import { fileOf, readForm, sendFile } from './content.js'

const tags = ['Files']

async function contentOf({ body, headers }: FastifyRequest, name: string | undefined): Promise<FileContent> {
  const bytes = Buffer.isBuffer(body) ? body : Buffer.alloc(0)
  const type = headers['content-type']
  if (mediaType(type) !== 'multipart/form-data') return fileOf(name ?? 'file', type, bytes)

  const form = (await readForm(bytes, type)) ?? new FormData()
  const [file, ...others] = [...form.values()].filter((part) => typeof part !== 'string')
  if (file === undefined || others.length > 0)
    throw invalid('invalid_request', [{ path: '', message: 'A form has to hold exactly one file' }])
  return fileOf(name ?? file.name, file.type, Buffer.from(await file.arrayBuffer()))
}

export function fileRoutes(app: App, { database }: ApiContext): void {
  readRawBodies(app)
  const upload = {
    tags,
    summary: 'Upload a file',
    description: 'The body is the file itself, with its own content type, or a multipart form with one file.',
    consumes: [UNKNOWN_TYPE],
    querystring: z.strictObject({ name: label.optional() }),
    body: binary,
    response: replies({ 201: FileReference }),
  }
  app.post(
    '/v1/files',
    {
      config: { access: ['submit', 'approve', 'admin', 'chat'], scoped: true },
      bodyLimit: MAX_VALUE_BYTES,
      schema: upload,
    },
    async (request, reply) => {
      const file = await putFile(database, ownershipOf(request.caller), await contentOf(request, request.query.name))
      return reply.status(201).header('location', `/v1/files/${file.id}`).send(file)
    },
  )

  const download = { tags, summary: 'Download a file', params: idParams, response: downloadReplies }
  app.get(
    '/v1/files/:id',
    { config: { access: 'anyone', scoped: true, forEndUsers: true }, schema: download },
    async ({ caller, params }, reply) => {
      const file = await getFile(database, fileReaderOf(caller), params.id)
      if (file === undefined) throw notFound('file', params.id)
      return sendFile(reply, file)
    },
  )
}
