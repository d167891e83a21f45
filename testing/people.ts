// Who starts a test's runs, and who votes at their gates.

import { randomUUID } from 'node:crypto'
import type { ApprovalView } from '../core/contract/approval.js'
import type { ApiKey, Config } from '../core/contract/config.js'
import { LOCAL_KEY, type Principal, principalOfKey, principalOfPerson, ROLES } from '../core/people/principal.js'
import type { TestDecision } from './types.js'

const TESTER = 'tester'

/** `own` has only Belay's roles, since policies see them. `delegate` can act for people with any role that the config has. */
export function keysForTest({ keys, people, oidc }: Config): Record<'own' | 'delegate', ApiKey> {
  const named = [...[...keys, ...people].flatMap(({ roles }) => roles), ...Object.values(oidc?.roleMap ?? {}).flat()]
  return {
    own: { name: 'belay-test', key: randomUUID(), roles: LOCAL_KEY.roles },
    delegate: { name: 'belay-test-delegate', key: randomUUID(), roles: [...new Set([...ROLES, ...named])] },
  }
}

export function voterFor(config: Config, approval: ApprovalView, { by, roles, tenant }: TestDecision): Principal {
  const key = config.keys.find(({ name }) => name === by)
  if (key !== undefined) return principalOfKey(key)
  const count = approval.decisions.length
  const user = by ?? (count === 0 ? TESTER : `${TESTER}-${count + 1}`)
  const known = config.people.find((person) => person.user === by)
  const person = { user, tenant: tenant ?? known?.tenant, roles: ['approve', ...(roles ?? known?.roles ?? [])] }
  const voter = principalOfPerson(config, 'belay-test', person)
  return by === undefined && roles === undefined ? { ...voter, names: approval.approvers.flat() } : voter
}
