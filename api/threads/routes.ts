import { z } from 'zod'
import { messagesOf, textOfInput } from '../../core/chat/messages.js'
import { Thread, ThreadMessage } from '../../core/contract/thread.js'
import { label, ownerName, pageOf } from '../../core/contract/values.js'
import type { Principal } from '../../core/people/principal.js'
import { head } from '../../core/values/text.js'
import { deleteRun } from '../../store/deletion.js'
import { paginate } from '../../store/paging.js'
import { detachRuns, listThreadRuns, listThreads, lockThreadRuns, type ThreadFilter } from '../../store/threads.js'
import { forbidden, hasOneOf } from '../access/roles.js'
import type { ApiContext, App } from '../context.js'
import { cursor, idParams, limit, noContent, replies } from '../http/parameters.js'
import { notFound, Problem } from '../http/problems.js'
import { readAll, threadFilterOf } from './readings.js'

const tags = ['Threads']
const TITLE_LENGTH = 100

/** `role` is what it takes to reach another owner's threads. */
function permittedFilter(caller: Principal, owner: string | undefined, role: string): ThreadFilter {
  if (owner !== undefined && !threadFilterOf(caller).owners.includes(owner) && !hasOneOf(caller, [role]))
    throw forbidden(caller, [role])
  return threadFilterOf(caller, owner)
}

export function threadRoutes(app: App, context: ApiContext): void {
  const { database } = context
  const owner = ownerName.optional().describe('By default the caller.')
  const config = { access: ['chat' as const, 'submit' as const, 'read' as const], scoped: true }

  const listing = {
    tags,
    summary: "List an owner's threads, the latest first",
    querystring: z.strictObject({ owner, graph: label.optional(), after: cursor, limit: limit(50, 500) }),
    response: replies({ 200: pageOf(Thread) }),
  }
  app.get('/v1/threads', { config, schema: listing }, async ({ caller, query }) => {
    const filter = { ...permittedFilter(caller, query.owner, 'read'), graph: query.graph }
    const found = await listThreads(database, filter, query.after, query.limit + 1)
    const { rows, next } = paginate(found, query.limit, ({ seq }) => seq)
    const data = rows.map(({ seq, input, createdAt, updatedAt, ...thread }) => ({
      ...thread,
      title: head(textOfInput(input), TITLE_LENGTH),
      createdAt: createdAt.toISOString(),
      updatedAt: updatedAt.toISOString(),
    }))
    return { data, next }
  })

  const reading = {
    tags,
    summary: "Read a thread's messages, oldest first",
    params: idParams,
    querystring: z.strictObject({ owner, after: cursor, limit: limit(50, 200).describe('Counts runs.') }),
    response: replies({ 200: pageOf(ThreadMessage) }),
  }
  app.get('/v1/threads/:id/messages', { config, schema: reading }, async ({ caller, params, query }) => {
    const key = { ...permittedFilter(caller, query.owner, 'read'), thread: params.id }
    const found = await listThreadRuns(database, key, { after: query.after, limit: query.limit + 1 })
    if (found.length === 0 && query.after === undefined) throw notFound('thread', params.id)
    const { rows, next } = paginate(found, query.limit, ({ seq }) => seq)
    return { data: messagesOf(await readAll(context, caller, rows)), next }
  })

  const erase = z.stringbool().default(false).describe('Also deletes its runs, for good. It takes the role `admin`.')
  const deleting = {
    tags,
    summary: 'Delete a thread, so that no list shows it and no agent remembers it',
    params: idParams,
    querystring: z.strictObject({ owner, erase }),
    response: noContent,
  }
  app.delete(
    '/v1/threads/:id',
    { config: { access: ['chat', 'submit', 'admin'], scoped: true }, schema: deleting },
    async ({ caller, params, query }, reply) => {
      // The runs are the audit of what was done for the owner, which is not the owner's to remove.
      if (query.erase && !hasOneOf(caller, ['admin'])) throw forbidden(caller, ['admin'])
      const key = { ...permittedFilter(caller, query.owner, 'admin'), thread: params.id }
      const ids = await database.transaction(async (sql) => {
        const runs = (await lockThreadRuns(sql, key)).filter(({ extendsThread }) => extendsThread || query.erase)
        if (runs.length === 0) throw notFound('thread', params.id)
        if (runs.some(({ ended }) => !ended))
          throw new Problem(409, 'run_not_ended', 'A reply in this thread has not ended. Cancel it first.')
        const ids = runs.map(({ id }) => id)
        await detachRuns(sql, ids)
        return ids
      })
      const kept: string[] = []
      for (const id of query.erase ? ids : []) if (!(await deleteRun(database, id))) kept.push(id)
      if (kept.length > 0) {
        const detail = `The thread is deleted, but these runs still have effects to see to: ${kept.join(', ')}. Erase it again later.`
        throw new Problem(409, 'run_not_ended', detail)
      }
      return reply.status(204).send(undefined)
    },
  )
}
