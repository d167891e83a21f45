/** Whom a key with the role `delegate` acts for. Unless `roles` says more, a user has only `submit`, or else `chat`. */
export type Delegation = { user?: string; tenant?: string; roles?: readonly string[] }

/** A header loses the spaces at its ends, which would make two people one. */
const ID = /^(?! )[ -~]{1,200}(?<! )$/
const ROLE = /^[!-+\--~]+$/

/** A field that is there but empty is refused, as a missing id must not leave the client with the key's own rights. */
export function delegationHeaders(delegation: Delegation): Record<string, string> {
  const headers: Record<string, string> = {}
  const { user, tenant, roles } = delegation
  for (const field of ['user', 'tenant'] as const) {
    if (!(field in delegation)) continue
    const id = delegation[field]
    if (typeof id !== 'string' || !ID.test(id)) {
      throw new TypeError(
        `The ${field} to act for is ${JSON.stringify(id)}. It has to be 1 to 200 ASCII characters, with no space at either end: percent-encode any others, or leave the field out.`,
      )
    }
    headers[`belay-${field}`] = id
  }
  if (user === undefined && tenant === undefined && roles === undefined)
    throw new TypeError('Say whom to act for: a user, a tenant or roles.')
  if (roles === undefined) return headers
  if (roles.length === 0 || !roles.every((role) => ROLE.test(role)))
    throw new TypeError('The roles to act with have to be one or more ASCII words, without spaces or commas.')
  return { ...headers, 'belay-roles': roles.join(',') }
}
