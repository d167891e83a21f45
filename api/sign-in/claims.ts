// What a provider's claims make of a person.

import type { Config } from '../../core/contract/config.js'
import type { OidcClaims, OidcConfig } from '../../core/contract/oidc.js'
import { label } from '../../core/contract/values.js'
import { OIDC, type Principal, principalOfPerson, rolesOfGroups } from '../../core/people/principal.js'
import { isJsonObject, own } from '../../core/values/json.js'
import { Problem } from '../http/problems.js'

/** Userinfo goes first, as it can be asked for again at any time. */
const SOURCES = ['userinfo', 'idToken', 'accessToken'] as const
const USUAL_NAMES = ['name', 'preferred_username', 'email']

type Source = (typeof SOURCES)[number]
export type ClaimSets = Partial<Record<Source, object>>

/** What the provider has said of someone. `sources` is where it gave their groups and their tenant. */
export type Profile = { groups: string[]; tenant?: unknown; displayName?: string; sources: Source[] }

/** Any dot may be part of a name or lead into an object. The longest name wins. */
function claimAt(claims: unknown, path: string): unknown {
  if (!isJsonObject(claims)) return undefined
  if (Object.hasOwn(claims, path)) return claims[path] ?? undefined
  for (let dot = path.lastIndexOf('.'); dot > 0; dot = path.lastIndexOf('.', dot - 1)) {
    const found = claimAt(own(claims, path.slice(0, dot)), path.slice(dot + 1))
    if (found !== undefined) return found
  }
  return undefined
}

function find(claimSets: ClaimSets, path: string | undefined): { value?: unknown; source?: Source } {
  if (path === undefined) return {}
  const found = SOURCES.map((source) => ({ source, value: claimAt(claimSets[source], path) }))
  return found.find(({ value }) => value !== undefined) ?? {}
}

function isUsable(value: unknown): value is string {
  return label.safeParse(value).success && String(value).trim() !== ''
}

export function profileOf(claims: OidcClaims, claimSets: ClaimSets): Profile {
  const [roles, tenant] = [find(claimSets, claims.roles), find(claimSets, claims.tenant)]
  const names = (claims.name === undefined ? USUAL_NAMES : [claims.name]).map((path) => find(claimSets, path).value)
  return {
    groups: [roles.value].flat().filter(isUsable),
    tenant: tenant.value,
    displayName: names.find(isUsable),
    sources: [roles.source, tenant.source].filter((source) => source !== undefined),
  }
}

/** No tenant means the operator, so it is never what a missing or odd claim comes to. */
function tenantOf({ claims, operators = [] }: OidcConfig, { tenant, groups }: Profile): string | undefined {
  if (claims.tenant === undefined) return undefined
  const given = [tenant ?? []].flat().filter((value) => value !== '')
  const [first] = given
  if (given.length === 1 && isUsable(first)) return first
  if (given.length === 0 && groups.some((group) => operators.includes(group))) return undefined
  const fault = given.length === 0 ? 'is missing' : 'is not one string of up to 200 characters'
  throw new Problem(403, 'no_tenant', `This account has no tenant: its claim "${claims.tenant}" ${fault}.`)
}

export function principalOfProfile(config: Config, oidc: OidcConfig, user: string, profile: Profile): Principal {
  const { displayName, groups } = profile
  const person = { user, displayName, tenant: tenantOf(oidc, profile), roles: rolesOfGroups(config, groups) }
  return principalOfPerson(config, OIDC, person)
}
