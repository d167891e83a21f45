import type { GraphSummary } from '../../core/contract/graph.js'
import { fileOf, type Standing } from '../../core/graphs/files.js'
import type { Principal } from '../../core/people/principal.js'
import type { Sql } from '../../store/database.js'
import { findStanding } from '../../store/graphs/revisions.js'
import type { StoredGraph } from '../../store/graphs/versions.js'
import { hasOneOf } from '../access/roles.js'
import type { ApiContext } from '../context.js'
import { notFound } from '../http/problems.js'

export async function requireStanding(sql: Sql, name: string): Promise<Standing> {
  const standing = await findStanding(sql, name)
  if (standing === undefined) throw notFound('graph', name)
  return standing
}

/** Anyone may read a graph, but the operator's people and files are not everyone's to know. */
export function summaryOf(caller: Principal, standing: Standing, graph: StoredGraph): GraphSummary {
  const { name, revision, archived, live } = standing
  const isInsider = caller.tenant === undefined && hasOneOf(caller, ['read', 'admin'])
  return {
    name,
    version: graph.version,
    revision,
    description: graph.plan.description ?? null,
    warnings: graph.warnings,
    createdAt: graph.createdAt.toISOString(),
    live: isInsider ? live : { ...live, by: null },
    archived,
    file: isInsider ? fileOf(standing) : null,
  }
}

export async function readSummary(
  { database, library }: ApiContext,
  caller: Principal,
  name: string,
): Promise<GraphSummary> {
  const standing = await requireStanding(database, name)
  return summaryOf(caller, standing, await library.find(name, standing.live.version))
}
