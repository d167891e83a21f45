import { z } from 'zod'
import { Schedule, ScheduleRequest, scheduleName } from '../../core/contract/schedule.js'
import { pageOf } from '../../core/contract/values.js'
import { actorOf } from '../../core/people/owner.js'
import { callerOf, type Principal } from '../../core/people/principal.js'
import { coversGraph } from '../../core/people/scope.js'
import { paginate } from '../../store/paging.js'
import {
  deleteSchedule,
  findSchedule,
  listSchedules,
  type StoredSchedule,
  saveSchedule,
  shownName,
  storedName,
} from '../../store/schedules.js'
import { requireGraph } from '../access/confine.js'
import type { ApiContext, App } from '../context.js'
import { limit, noContent, replies } from '../http/parameters.js'
import { invalid, notFound } from '../http/problems.js'
import { requireValidInput } from '../runs/submissions.js'
import { budgetFor } from '../tenants/limits.js'
import { timingProblems } from './cron.js'
import { scheduleIdOf } from './sync.js'
import { nextTime } from './times.js'

const tags = ['Schedules']
const anyName = z.string().regex(/^[\w.%!~*'()/-]{1,2000}$/, 'Not the name of a schedule')
const params = z.object({ name: anyName })

function present(context: ApiContext, caller: Principal, stored: StoredSchedule): Schedule {
  const { name, definition, synced, syncError } = stored
  return {
    name: shownName(caller, name),
    ...definition,
    savedBy: actorOf(stored.caller).by,
    updatedAt: stored.updatedAt.toISOString(),
    nextAt: definition.paused ? null : (nextTime(definition)?.toISOString() ?? null),
    temporal: { scheduleId: scheduleIdOf(context, name), synced, error: syncError },
    firings: stored.firings.map((firing) => ({ ...firing, at: new Date(firing.at).toISOString() })),
  }
}

/** Whatever would stop its first run is said now, and not at three in the morning. */
async function requireRunnable(context: ApiContext, caller: Principal, definition: ScheduleRequest): Promise<void> {
  const problems = timingProblems(definition)
  if (problems.length > 0) throw invalid('invalid_request', problems)
  const { graph, version, input = {} } = definition
  requireGraph(caller, graph)
  const { plan } = await context.library.pin(graph, version, caller)
  requireValidInput(plan, input)
  await budgetFor(context, caller, graph, plan.budget, definition.budget)
}

export function scheduleRoutes(app: App, context: ApiContext): void {
  const { database } = context
  const find = async (caller: Principal, name: string): Promise<StoredSchedule> => {
    const stored = await findSchedule(database, storedName(caller, name))
    if (stored === undefined || !coversGraph(caller, stored.definition.graph)) throw notFound('schedule', name)
    return stored
  }
  const show = async (caller: Principal, name: string): Promise<Schedule> =>
    present(context, caller, await find(caller, name))
  const one = { tags, params, response: replies({ 200: Schedule }) }

  app.put(
    '/v1/schedules/:name',
    {
      config: { access: ['admin'], scoped: true },
      schema: { ...one, summary: 'Save a schedule', params: z.object({ name: scheduleName }), body: ScheduleRequest },
    },
    async ({ params: { name }, body, caller }) => {
      await requireRunnable(context, caller, body)
      const replaced = await findSchedule(database, storedName(caller, name))
      if (replaced !== undefined) requireGraph(caller, replaced.definition.graph)
      await saveSchedule(database, storedName(caller, name), body, callerOf(caller))
      return show(caller, name)
    },
  )

  app.get(
    '/v1/schedules/:name',
    {
      config: { access: ['read', 'admin'], scoped: true },
      schema: { ...one, summary: 'Read a schedule and its latest firings' },
    },
    ({ caller, params: { name } }) => show(caller, name),
  )

  const querystring = z.strictObject({ after: anyName.optional(), limit: limit(100, 500) })
  app.get(
    '/v1/schedules',
    {
      config: { access: ['read', 'admin'], scoped: true },
      schema: { tags, summary: 'List schedules', querystring, response: replies({ 200: pageOf(Schedule) }) },
    },
    async ({ caller, query }) => {
      const found = await listSchedules(database, caller, storedName(caller, query.after ?? ''), query.limit + 1)
      const { rows, next } = paginate(found, query.limit, ({ name }) => shownName(caller, name))
      return { data: rows.map((stored) => present(context, caller, stored)), next }
    },
  )

  app.delete(
    '/v1/schedules/:name',
    {
      config: { access: ['admin'], scoped: true },
      schema: { tags, params, summary: 'Delete a schedule. Its runs stay', response: noContent },
    },
    async ({ caller, params: { name } }, reply) => {
      if (!(await deleteSchedule(database, (await find(caller, name)).name))) throw notFound('schedule', name)
      return reply.status(204).send(undefined)
    },
  )
}
