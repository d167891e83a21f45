// Who is asking, with all that decides what they may do.

import type { ApiKey, Config } from '../contract/config.js'
import type { OidcConfig } from '../contract/oidc.js'
import type { Caller } from '../contract/tool.js'
import { own } from '../values/json.js'
import { keyId, type Ownership, ownerOf, TEMPORAL, userId } from './owner.js'

export const ROLES = ['submit', 'approve', 'read', 'admin', 'codec', 'delegate', 'chat'] as const
export type Role = (typeof ROLES)[number]

/** The voter that every signal sent straight to Temporal counts as. */
export const RAW_VOTER = TEMPORAL.by

/** The name of every caller who came through the identity provider. */
export const OIDC = 'oidc'

/** In `approvers`, it begins the id of a person in the run's own tenant. */
const MEMBER = 'member:'

export type Principal = Caller & {
  displayName?: string
  /** The entries of a gate's `approvers` that mean them. */
  names: string[]
  /** The only graphs that they may start and read. */
  graphs?: string[]
  formerOwner?: string
}

type Person = { user: string; displayName?: string; tenant?: string; roles: string[] }

export const LOCAL_KEY: ApiKey = { name: 'local', roles: ['submit', 'approve', 'read', 'admin'] }

export function principalOfKey({ name, roles, tenant, graphs }: ApiKey): Principal {
  const formerOwner = tenant === undefined ? undefined : keyId(name)
  return { name, roles, tenant, graphs, formerOwner, names: [name, ...roles] }
}

export function isLocalOnly({ keys, oidc }: Config): boolean {
  return keys.length === 0 && oidc === undefined
}

export function isForKeysOnly(role: string): boolean {
  return role === 'delegate' || role === 'codec'
}

function knownRoles({ keys, people, oidc }: Config): string[] {
  return [...ROLES, ...[...keys, ...people].flatMap(({ roles }) => roles), ...Object.values(oidc?.roleMap ?? {}).flat()]
}

function namesKey({ keys }: Config, word: string): boolean {
  return keys.some(({ name }) => name === word)
}

function namesPerson(word: string): boolean {
  return word.startsWith(userId('')) || word.startsWith(MEMBER)
}

/** Whether the word could also stand for a key or a role. */
function isTaken(config: Config, through: string, word: string): boolean {
  // Where the provider's groups are roles as they come, any word may be one, and an application's user may choose it.
  if (config.oidc !== undefined && config.oidc.roleMap === undefined && namesKey(config, through)) return true
  return word === RAW_VOTER || namesPerson(word) || namesKey(config, word) || knownRoles(config).includes(word)
}

/** A tenant chooses its users' ids, so none of them can stand for one of the operator's people. */
export function namesOfPerson(config: Config, through: string, user: string, inTenant: boolean): string[] {
  if (inTenant) return [MEMBER + user]
  return isTaken(config, through, user) ? [userId(user)] : [userId(user), user]
}

/** The roles that the values of a provider's roles claim give. A group does not stand for a key of the same name. */
export function rolesOfGroups(config: Config, groups: string[]): string[] {
  const { roleMap } = config.oidc ?? {}
  const known = knownRoles(config)
  const roles =
    roleMap === undefined
      ? groups.filter((group) => known.includes(group) || !(group === RAW_VOTER || namesKey(config, group)))
      : groups.flatMap((group) => own(roleMap, group) ?? [])
  return [...new Set(roles)].filter((role) => !isForKeysOnly(role))
}

/**
 * `through` is the key that acts for them, or the way that they came in by. A person never gains the authority of a
 * key or a role by bearing its name.
 */
export function principalOfPerson(config: Config, through: string, person: Person): Principal {
  const { user, displayName, tenant } = person
  const roles = person.roles.filter((role) => role !== 'delegate' && !namesPerson(role))
  const names = [...namesOfPerson(config, through, user, tenant !== undefined), ...roles]
  return { name: through, roles, user, tenant, displayName, names }
}

/** Unless `roles` says more, a person has only `submit`, or `chat` if the key lacks that. Nobody has more than the key. */
export function actingFor(config: Config, key: Principal, wanted: Partial<Omit<Caller, 'name'>>): Principal {
  const usual = key.roles.includes('submit') ? 'submit' : 'chat'
  const { user, tenant = key.tenant, roles: asked = user === undefined ? key.roles : [usual] } = wanted
  const roles = asked.filter((role) => key.roles.includes(role))
  if (user !== undefined) return { ...principalOfPerson(config, key.name, { user, tenant, roles }), graphs: key.graphs }
  return { ...key, tenant, roles, names: [key.name, ...roles] }
}

/**
 * The provider cannot be asked about someone who is not there. So they keep the roles that the config could still give
 * them, but for `approve`, which has to be confirmed at each decision.
 */
function signedInNow(config: Config, oidc: OidcConfig, { user, tenant, roles }: Caller): Principal | undefined {
  const mayBeOperator = oidc.claims.tenant === undefined || oidc.operators !== undefined
  if (user === undefined || (tenant === undefined && !mayBeOperator)) return undefined
  const mapped = oidc.roleMap && Object.values(oidc.roleMap).flat()
  const kept = roles.filter((role) => role !== 'approve' && (mapped?.includes(role) ?? true))
  return principalOfPerson(config, OIDC, { user, tenant, roles: kept })
}

/** Whom a stored caller stands for under the present config. Undefined if their key is gone, or is another tenant's. */
export function principalNow(config: Config, caller: Caller): Principal | undefined {
  if (caller.name === OIDC && config.oidc !== undefined) return signedInNow(config, config.oidc, caller)
  const key = (isLocalOnly(config) ? [LOCAL_KEY] : config.keys).find(({ name }) => name === caller.name)
  if (key === undefined) return undefined
  const { user, tenant = key.tenant } = caller
  if (user === undefined && tenant === key.tenant) return principalOfKey(key)
  const mayActFor = key.roles.includes('delegate') && tenant === (key.tenant ?? tenant)
  return mayActFor ? actingFor(config, principalOfKey(key), caller) : undefined
}

/** What a run keeps of its submitter, and what tools and policies see. */
export function callerOf({ name, roles, user, tenant }: Caller): Caller {
  return { name, roles, ...(user !== undefined && { user }), ...(tenant !== undefined && { tenant }) }
}

export function ownershipOf(principal: Caller & Pick<Principal, 'formerOwner'>): Ownership {
  return { owner: ownerOf(principal), tenant: principal.tenant ?? null, formerOwner: principal.formerOwner ?? null }
}
