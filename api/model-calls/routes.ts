import { z } from 'zod'
import { ModelCallDetail, ModelCallPage } from '../../core/contract/model-call.js'
import { jsonObject, label } from '../../core/contract/values.js'
import { filesIn, putTogether } from '../../core/requests/parts.js'
import type { Sql } from '../../store/database.js'
import { type FileReader, getFile } from '../../store/files.js'
import { type CallRow, findKeptFrom, listCallRows } from '../../store/model-calls/list.js'
import { getPicture } from '../../store/model-calls/parts.js'
import { readRequests, type StoredRequest } from '../../store/model-calls/requests.js'
import { paginate } from '../../store/paging.js'
import { readHeader } from '../../store/runs.js'
import { fileReaderOf } from '../access/roles.js'
import type { ApiContext, App } from '../context.js'
import { cursor, downloadReplies, idParams, limit, nodePath, replies } from '../http/parameters.js'
import { notFound, Problem } from '../http/problems.js'
import { showCalls, showRequest } from './show.js'

const tags = ['Runs']
const callParams = idParams.extend({ call: label })

async function requireCall(sql: Sql, runId: string, id: string): Promise<CallRow> {
  const [row] = await listCallRows(sql, runId, { id }, 1)
  if (row === undefined) throw notFound('model call', id)
  return row
}

/** All of it or nothing: a body with a gap could pass for what was sent. */
async function wholeBody(sql: Sql, reader: FileReader, request: StoredRequest): Promise<string> {
  const parts = request.messages.filter((part) => part !== undefined)
  if (parts.length < request.messages.length)
    throw new Problem(410, 'request_incomplete', 'Some of its messages were deleted with an earlier run of the thread.')
  const contents = new Map<string, string>()
  for (const { id, name, pictureOf } of [...parts, ...request.fields.map(([, part]) => part)].flatMap(filesIn)) {
    const file = await (pictureOf === undefined ? getFile(sql, reader, id) : getPicture(sql, pictureOf, id))
    if (file === undefined)
      throw new Problem(410, 'request_incomplete', `Its file ${name} has been deleted, or is not yours to read.`)
    contents.set(id, Buffer.from(file.bytes).toString('base64'))
  }
  return putTogether(request, ({ id }) => contents.get(id) ?? '')
}

export function modelCallRoutes(app: App, { database }: ApiContext): void {
  const listing = z.strictObject({ node: nodePath.optional(), after: cursor, limit: limit(50, 500) })
  app.get(
    '/v1/runs/:id/model-calls',
    {
      config: { access: ['read', 'owner'] },
      schema: {
        tags,
        summary: "List a run's model calls, each with its reply and what was new in its request",
        params: idParams,
        querystring: listing,
        response: replies({ 200: ModelCallPage }),
      },
    },
    async ({ params: { id }, query }) => {
      const run = await readHeader(database, id)
      const found = await listCallRows(database, id, query, query.limit + 1)
      const { rows, next } = paginate(found, query.limit, ({ seq }) => seq)
      const { calls } = await showCalls(database, run, rows)
      return { data: calls, next, keptFrom: await findKeptFrom(database, id, query.node) }
    },
  )

  app.get(
    '/v1/runs/:id/model-calls/:call',
    {
      config: { access: ['read', 'owner'] },
      schema: {
        tags,
        summary: 'Read a model call with its whole request',
        params: callParams,
        response: replies({ 200: ModelCallDetail }),
      },
    },
    async ({ params: { id, call } }) => {
      const run = await readHeader(database, id)
      const { calls, requests } = await showCalls(database, run, [await requireCall(database, id, call)])
      const [shown, request] = [calls[0], requests.get(call)]
      if (shown === undefined) throw notFound('model call', call)
      return { ...shown, request: request ? showRequest(request) : null }
    },
  )

  app.get(
    '/v1/runs/:id/model-calls/:call/body',
    {
      config: { access: ['read', 'owner'] },
      schema: {
        tags,
        summary: "Download a model call's body, byte for byte, with its files",
        params: callParams,
        response: replies({ 200: jsonObject }),
      },
    },
    async ({ caller, params: { id, call } }, reply) => {
      await requireCall(database, id, call)
      const request = (await readRequests(database, [call])).get(call)
      if (request === undefined) throw notFound('stored request for the model call', call)
      const body = await wholeBody(database, fileReaderOf(caller), request)
      return reply.type('application/json').send(Buffer.from(body) as never)
    },
  )

  app.get(
    '/v1/runs/:id/pictures/:picture',
    {
      config: { access: ['read', 'owner'] },
      schema: {
        tags,
        summary: 'Download a picture that was made of a file for a model call',
        params: idParams.extend({ picture: label }),
        response: downloadReplies,
      },
    },
    async ({ params }, reply) => {
      const picture = await getPicture(database, params.id, params.picture)
      if (picture === undefined) throw notFound('picture', params.picture)
      return reply.type(picture.type).send(picture.bytes)
    },
  )
}
