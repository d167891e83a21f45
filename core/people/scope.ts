// What a tenant, or a key's list of graphs, confines a caller to.

import type { Principal } from './principal.js'

/** A scope without any of these fields confines nothing, and is the operator's. */
export type Scope = Pick<Principal, 'tenant' | 'graphs' | 'formerOwner'>

/** Where a run, an eval or a lesson belongs. */
export type Place = { tenant: string | null; owner: string | null; graph: string }

export const EVERYTHING: Scope = {}

export function isConfined({ tenant, graphs }: Scope): boolean {
  return tenant !== undefined || graphs !== undefined
}

export function coversGraph({ graphs }: Scope, graph: string): boolean {
  return graphs?.includes(graph) ?? true
}

export function covers(scope: Scope, { tenant, owner, graph }: Place): boolean {
  const isTenants = scope.tenant === undefined || scope.tenant === tenant || scope.formerOwner === owner
  return isTenants && coversGraph(scope, graph)
}
