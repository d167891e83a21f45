// Finds runs, and groups the failed ones by their cause.

import { z } from 'zod'
import { RUN_PURPOSES, RUN_STATUSES, RunSummary } from '../../core/contract/run.js'
import { FailureGroup, RunFilter } from '../../core/contract/run-search.js'
import { pageOf } from '../../core/contract/values.js'
import { needsIndex } from '../../store/search/conditions.js'
import { listFailureGroups } from '../../store/search/failure-groups.js'
import { listRuns } from '../../store/search/run-list.js'
import type { ApiContext, App } from '../context.js'
import { parseOrRefuse } from '../http/bodies.js'
import { cursor, limit, replies } from '../http/parameters.js'
import { invalid } from '../http/problems.js'
import { linkToTemporal } from './show-run.js'

const tags = ['Runs']
const METADATA = 'metadata.'
const description =
  '`metadata.<name>=<value>` keeps the runs whose metadata has that value. It can be given for several names.'

/** A form sends the fields that were left empty too. */
function orBlank<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>> {
  return z.preprocess((value) => (typeof value === 'string' && value.trim() === '' ? undefined : value), schema)
}

const { metadata, q, from, to, ...exact } = RunFilter.shape
const filter = { q: orBlank(q), ...exact, from: orBlank(from), to: orBlank(to), after: cursor }

/** The names of metadata are the user's own, so the schema lets all fields through to here. */
function metadataIn(query: Record<string, unknown>, known: object): RunFilter['metadata'] {
  const others = Object.entries(query).filter(([name]) => !Object.hasOwn(known, name))
  const unknown = others.filter(([name]) => !name.startsWith(METADATA))
  if (unknown.length > 0) {
    const problems = unknown.map(([path]) => ({ path, message: 'Unknown field' }))
    throw invalid('invalid_request', problems)
  }
  const given = Object.fromEntries(others.map(([name, value]) => [name.slice(METADATA.length), value]))
  return parseOrRefuse(z.object({ metadata }), { metadata: given }).metadata
}

const incomplete = z
  .literal(true)
  .optional()
  .describe('Some runs are not indexed yet, as after an upgrade, and may be missing.')

export function searchRoutes(app: App, context: ApiContext): void {
  const { database, indexer } = context
  const catchUp = async (): Promise<{ incomplete?: true }> => ((await indexer.catchUp()) ? {} : { incomplete: true })

  const listing = {
    ...filter,
    status: z
      .string()
      .transform((list) => list.split(','))
      .pipe(z.array(z.enum(RUN_STATUSES)))
      .optional()
      .describe('One or more, with commas between.'),
    purpose: z.enum(RUN_PURPOSES).optional().describe('Lists the runs that Belay has started for this, and no others.'),
    limit: limit(50, 500),
  }
  app.get(
    '/v1/runs',
    {
      config: { access: ['read'], scoped: true },
      schema: {
        tags,
        summary: 'List or find runs, newest first',
        description,
        querystring: z.looseObject(listing),
        response: replies({ 200: pageOf(RunSummary).extend({ incomplete }) }),
      },
    },
    async ({ caller, query }) => {
      const search = { ...query, metadata: metadataIn(query, listing) }
      const state = needsIndex(search) ? await catchUp() : {}
      return { ...(await listRuns(database, caller, search, linkToTemporal(context))), ...state }
    },
  )

  const grouping = { ...filter, limit: limit(50, 500) }
  app.get(
    '/v1/failures',
    {
      config: { access: ['read'], scoped: true },
      schema: {
        tags,
        summary: 'Group failed runs by their cause, largest first',
        description,
        querystring: z.looseObject(grouping),
        response: replies({ 200: pageOf(FailureGroup).extend({ incomplete }) }),
      },
    },
    async ({ caller, query }) => {
      const search = { ...query, metadata: metadataIn(query, grouping) }
      const state = await catchUp()
      return { ...(await listFailureGroups(database, caller, search)), ...state }
    },
  )
}
