import type { FastifyReply } from 'fastify'
import { z } from 'zod'
import { LESSON_STATUSES, Lesson, LessonEdit, LessonRequest } from '../../core/contract/lesson.js'
import { label, pageOf } from '../../core/contract/values.js'
import { lessonProblems, MAX_RULES_LENGTH, whyInactive } from '../../core/lessons/teaching.js'
import { actorOf } from '../../core/people/owner.js'
import { EVERYTHING } from '../../core/people/scope.js'
import type { Transaction } from '../../store/database.js'
import {
  createLesson,
  decideLesson,
  findLessons,
  listLessons,
  lockLessons,
  type MeasuredLesson,
  revisionOf,
  type StoredLesson,
} from '../../store/lessons/lessons.js'
import { requireNoTenant } from '../access/confine.js'
import { forbidden } from '../access/roles.js'
import type { ApiContext, App } from '../context.js'
import { type Conditions, conditionHeaders, etagOf, isMet } from '../http/conditions.js'
import { actOnce, requestKeyOf } from '../http/idempotency.js'
import { cursor, idempotencyHeader, idParams, limit, replies } from '../http/parameters.js'
import { invalid, notFound, Problem } from '../http/problems.js'
import type { Summariser } from '../stats/summariser.js'

const tags = ['Lessons']

async function withStanding({ library }: ApiContext, lesson: MeasuredLesson): Promise<Lesson> {
  if (lesson.status !== 'accepted') return { ...lesson, inactive: null }
  try {
    return { ...lesson, inactive: whyInactive((await library.untaught(lesson.graph)).program, lesson) ?? null }
  } catch (error) {
    if (error instanceof Problem) return { ...lesson, inactive: error.message }
    throw error
  }
}

async function requireRoom(sql: Transaction, { id, graph, tenant, node, rule }: StoredLesson): Promise<void> {
  const others = (await findLessons(sql, { graph, node, status: 'accepted', tenants: [null, tenant] })).filter(
    (other) => other.id !== id,
  )
  const length = others.reduce((sum, other) => sum + other.rule.length, rule.length)
  if (length <= MAX_RULES_LENGTH) return
  const detail = `The rules of "${node}" would have ${length} characters, and may have ${MAX_RULES_LENGTH}. Retire or shorten one.`
  throw new Problem(409, 'too_many_lessons', detail)
}

/** `read` is the lesson as this request found it, before it had the lock. */
async function lockUnchanged(sql: Transaction, read: StoredLesson, conditions: Conditions): Promise<void> {
  lockLessons(sql, read.graph)
  const [now = read] = await findLessons(sql, { id: read.id })
  if (revisionOf(now) === revisionOf(read) && isMet(conditions, revisionOf(now))) return
  throw new Problem(
    412,
    'lesson_changed',
    `The lesson has changed since you read it, and is now ${now.status}. Read it again.`,
  )
}

export function lessonRoutes(app: App, context: ApiContext, summariser: Summariser): void {
  const { database, library } = context
  const show = async (id: string): Promise<Lesson> => {
    const [lesson] = (await listLessons(database, EVERYTHING, { id, limit: 1 })).data
    if (lesson === undefined) throw notFound('lesson', id)
    return withStanding(context, lesson)
  }
  const showTagged = async (reply: FastifyReply, id: string): Promise<Lesson> => {
    const lesson = await show(id)
    reply.header('etag', etagOf(lesson.revision))
    return lesson
  }
  const find = async (id: string): Promise<StoredLesson> => {
    const [lesson] = await findLessons(database, { id })
    if (lesson === undefined) throw notFound('lesson', id)
    return lesson
  }
  const requireValid = async (lesson: Omit<StoredLesson, 'id' | 'status' | 'tenant'>): Promise<void> => {
    const problems = lessonProblems((await library.untaught(lesson.graph)).program, lesson)
    if (problems.length > 0) throw invalid('invalid_lesson', problems)
  }

  const querystring = z.strictObject({
    graph: label.optional(),
    status: z.enum(LESSON_STATUSES).optional(),
    after: cursor,
    limit: limit(50, 200),
  })
  const listing = {
    tags,
    summary: 'List lessons, newest first',
    querystring,
    response: replies({ 200: pageOf(Lesson) }),
  }
  app.get(
    '/v1/lessons',
    { config: { access: ['read', 'approve', 'admin'], scoped: true }, schema: listing },
    async ({ caller, query }) => {
      await summariser.catchUp()
      const { data, next } = await listLessons(database, caller, query)
      const lessons: Lesson[] = []
      for (const lesson of data) lessons.push(await withStanding(context, lesson))
      return { data: lessons, next }
    },
  )

  const one = { tags, params: idParams, response: replies({ 200: Lesson }) }
  app.get(
    '/v1/lessons/:id',
    { config: { access: ['read', 'approve', 'admin'] }, schema: { ...one, summary: 'Read a lesson' } },
    async ({ params }, reply) => {
      await summariser.catchUp()
      return showTagged(reply, params.id)
    },
  )

  const writing = {
    tags,
    summary: 'Propose a lesson',
    headers: idempotencyHeader,
    body: LessonRequest,
    response: replies({ 201: Lesson }),
  }
  app.post('/v1/lessons', { config: { access: ['admin'] }, schema: writing }, async (request, reply) => {
    const { body } = request
    const { graph, node, rule, check = null, deny = null, rules = [] } = body
    const { layer = deny === null && rules.length === 0 ? 'loop' : 'harness' } = body
    const content = { rule, check, deny, rules }
    await requireValid({ graph, node, ...content })
    const id = await database.transaction((sql) =>
      actOnce(sql, requestKeyOf(request), 'lesson', async () =>
        createLesson(sql, { graph, tenant: null, node, layer, content }),
      ),
    )
    return reply
      .status(201)
      .header('location', `/v1/lessons/${id}`)
      .send(await show(id))
  })

  app.post(
    '/v1/lessons/:id/accept',
    {
      config: { access: ['approve', 'admin'], decides: true },
      schema: {
        ...one,
        summary: 'Give a lesson to later runs, as it is or edited',
        headers: conditionHeaders,
        body: LessonEdit.nullish(),
      },
    },
    async ({ params, body, caller, headers }, reply) => {
      // Writing an agent's instructions is as much as changing its graph.
      if (Object.keys(body ?? {}).length > 0) {
        if (!caller.roles.includes('admin')) throw forbidden(caller, ['admin'])
        requireNoTenant(caller)
      }
      const read = await find(params.id)
      const lesson: StoredLesson = { ...read, ...body, status: 'accepted' }
      await requireValid(lesson)
      await database.transaction(async (sql) => {
        await lockUnchanged(sql, read, headers)
        await requireRoom(sql, lesson)
        decideLesson(sql, lesson, actorOf(caller).by)
      })
      return showTagged(reply, lesson.id)
    },
  )

  app.post(
    '/v1/lessons/:id/retire',
    {
      config: { access: ['approve', 'admin'], decides: true },
      schema: { ...one, summary: 'Turn a lesson down, or take it away', headers: conditionHeaders },
    },
    async ({ params, caller, headers }, reply) => {
      const lesson = await find(params.id)
      await database.transaction(async (sql) => {
        await lockUnchanged(sql, lesson, headers)
        decideLesson(sql, { ...lesson, status: 'retired' }, actorOf(caller).by)
      })
      return showTagged(reply, lesson.id)
    },
  )
}
