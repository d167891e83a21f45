import { z } from 'zod'
import { APPROVAL_ORDERS, ApprovalView, Decision } from '../../core/contract/approval.js'
import { label, pageOf } from '../../core/contract/values.js'
import { countApprovals, isCursorOf, listApprovals } from '../../store/approval-list.js'
import { requireRole } from '../access/roles.js'
import type { ApiContext, App } from '../context.js'
import { sendFile } from '../files/content.js'
import { downloadReplies, idParams, limit, replies } from '../http/parameters.js'
import { invalid } from '../http/problems.js'
import { decide } from './decide.js'
import { readShownFile } from './files.js'
import { FilterQuery, permittedFilter, READERS } from './filter.js'
import { readApprovalWithRun, showApproval } from './show.js'

const tags = ['Approvals']
const config = { access: 'anyone' as const, scoped: true }

export function approvalRoutes(app: App, context: ApiContext): void {
  const { database } = context
  const querystring = FilterQuery.extend({
    order: z.enum(APPROVAL_ORDERS).optional().describe('Which come first: `oldest`, or with `decided` the `newest`.'),
    after: z.string().optional().describe("The previous page's `next`."),
    limit: limit(50, 500),
  })
  const listing = { tags, summary: 'List approvals', querystring, response: replies({ 200: pageOf(ApprovalView) }) }
  app.get(
    '/v1/approvals',
    { config, schema: listing },
    async ({ caller, query: { order, after, limit, ...query } }) => {
      const filter = await permittedFilter(context, caller, query)
      if (after !== undefined && !isCursorOf(filter, after))
        throw invalid('invalid_request', [{ path: 'after', message: 'Has to be the `next` of a page of this list' }])
      const { data, next } = await listApprovals(database, caller, { ...filter, order, after, limit })
      return { data: data.map((asked) => showApproval(context.config, caller, asked)), next }
    },
  )

  const counted = replies({ 200: z.object({ count: z.number().int() }) })
  app.get(
    '/v1/approvals/count',
    { config, schema: { tags, summary: 'Count approvals', querystring: FilterQuery, response: counted } },
    async ({ caller, query }) => ({
      count: await countApprovals(database, caller, await permittedFilter(context, caller, query)),
    }),
  )

  const one = { tags, params: idParams, response: replies({ 200: ApprovalView }) }
  app.get(
    '/v1/approvals/:id',
    { config, schema: { ...one, summary: 'Read an approval' } },
    async ({ caller, params }) => {
      const asked = await readApprovalWithRun(context, params.id)
      await requireRole(database, caller, READERS, asked.approval.runId)
      return showApproval(context.config, caller, asked)
    },
  )

  const download = {
    tags,
    summary: 'Download a file that an approval shows',
    params: idParams.extend({ file: label }),
    response: downloadReplies,
  }
  app.get('/v1/approvals/:id/files/:file', { config, schema: download }, async ({ caller, params }, reply) => {
    const { approval } = await readApprovalWithRun(context, params.id)
    await requireRole(database, caller, READERS, approval.runId)
    return sendFile(reply, await readShownFile(database, approval, params.file))
  })

  app.post(
    '/v1/approvals/:id/decision',
    { config: { ...config, decides: true }, schema: { ...one, summary: 'Decide', body: Decision } },
    async ({ caller, params, body }) => {
      // The run is read first, since a vote that counts must not be followed by an error.
      const before = await readApprovalWithRun(context, params.id)
      const approval = await decide(context, caller, { approvalId: params.id, decision: body, via: 'api' })
      return showApproval(context.config, caller, { ...before, approval })
    },
  )
}
