// Who starts a test's runs, and who votes at their gates.

import { randomUUID } from 'node:crypto'
import type { ApprovalView, Decision } from '../core/contract/approval.js'
import type { ApiKey, Config } from '../core/contract/config.js'
import { LOCAL_KEY, type Principal, principalOfKey, principalOfPerson, ROLES } from '../core/people/principal.js'

const TESTER = 'tester'

/** Without `by`, the voter is someone whom the gate lets decide, and someone new each time. */
export type TestDecision = Decision & {
  /** The name of one of the config's keys, or a person's id. */
  by?: string
  /** That person's, besides `approve`. By default those that the config's `people` gives them. */
  roles?: string[]
  tenant?: string
}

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
