// Keeps a tenant, and a key with a list of graphs, to what is theirs. A route that has not thought of them is safe:
// the thing that its path names is checked here, and a route whose path names none is closed to them.

import type { FastifyRequest } from 'fastify'
import { label } from '../../core/contract/values.js'
import type { Principal } from '../../core/people/principal.js'
import { covers, coversGraph, isConfined } from '../../core/people/scope.js'
import { own } from '../../core/values/json.js'
import type { Sql } from '../../store/database.js'
import { findPlace, type Placed } from '../../store/scope.js'
import { notFound, Problem } from '../http/problems.js'
import { describeCaller } from './roles.js'

const COLLECTIONS: Record<string, Placed> = { runs: 'run', approvals: 'approval', evals: 'eval', lessons: 'lesson' }

/** What lies outside the caller's scope gets the same answer as what does not exist. */
export async function requireVisible(sql: Sql, caller: Principal, kind: Placed, id: string): Promise<void> {
  if (!isConfined(caller)) return
  const place = label.safeParse(id).success ? await findPlace(sql, kind, id) : undefined
  if (place === undefined || !covers(caller, place)) throw notFound(kind, id)
}

export function requireGraph(caller: Principal, graph: string): void {
  if (!coversGraph(caller, graph))
    throw new Problem(403, 'forbidden', `${describeCaller(caller)} may use only ${caller.graphs?.join(', ')}.`)
}

/** For what changes or reveals a graph for everyone. */
export function requireNoTenant(caller: Principal): void {
  if (caller.tenant !== undefined) throw operatorsOnly(caller)
}

export function requireOperator(caller: Principal): void {
  if (isConfined(caller)) throw operatorsOnly(caller)
}

function operatorsOnly(caller: Principal): Problem {
  const bound = caller.tenant === undefined ? 'has a list of graphs' : 'belongs to a tenant'
  return new Problem(403, 'forbidden', `This is for the operator alone. ${describeCaller(caller)} ${bound}.`)
}

export async function confine(sql: Sql, { caller, routeOptions, params }: FastifyRequest): Promise<void> {
  if (!isConfined(caller)) return
  const [, collection = '', parameter = ''] = /^\/v1\/(\w+)\/:(\w+)/.exec(routeOptions.url ?? '') ?? []
  const id = (params as Record<string, string | undefined>)[parameter] ?? ''
  const kind = own(COLLECTIONS, collection)
  if (kind !== undefined) return requireVisible(sql, caller, kind, id)
  if (!routeOptions.config.scoped) throw operatorsOnly(caller)
  if (collection === 'graphs' && !coversGraph(caller, id)) throw notFound('graph', id)
}
