// The one hook that every request passes: who is calling, what they can see, and whether they may.

import type { FastifyInstance, FastifyRequest } from 'fastify'
import { isEndUser } from '../../core/chat/audience.js'
import type { Principal, Role } from '../../core/people/principal.js'
import type { ApiContext } from '../context.js'
import { Problem } from '../http/problems.js'
import type { OidcUsers } from '../sign-in/users.js'
import { confine } from './confine.js'
import { delegated } from './delegation.js'
import { type Credential, identifier } from './identify.js'
import { isLocalOnly, requireLocal } from './local.js'
import { describeCaller, forbidden, hasOneOf, requireRole } from './roles.js'

/** `owner` lets in the owner of the run in the route's `id`. */
type Roles = (Role | 'owner')[]
/** `anyone` is any caller but the codec's key, and `public` needs none. A request that `proves itself` may come from any host. */
type Access = 'public' | 'proves itself' | 'anyone' | Roles

declare module 'fastify' {
  interface FastifyContextConfig {
    access?: Access
    /** Asked for as well as `access`, by a route that acts on a run and answers with it. */
    alsoAccess?: Roles
    /** Its handler keeps to the caller's scope, so tenants and keys with `graphs` are let in. */
    scoped?: boolean
    /** Also for a person who has signed in and has no role. */
    withoutRoles?: boolean
    /** Open to end users, though its `access` does not name the role `chat`. */
    forEndUsers?: boolean
    /** It takes a decision, so a person's roles are confirmed and not taken from memory. */
    decides?: boolean
    /** Pages of the Temporal UI may call this route. */
    fromTemporalUi?: boolean
  }
  interface FastifyRequest {
    caller: Principal
    credential: Credential
    /** For a long answer: whether the same request would be let in now. */
    isStillAllowed(): Promise<boolean>
    /** For a route that only sometimes takes a decision: the caller, as `decides` would give them. */
    confirmCaller(): Promise<Principal>
  }
}

const USABLE_ROLES: Role[] = ['submit', 'approve', 'read', 'admin', 'chat']

function requireOneOf({ database }: ApiContext, { caller, params }: FastifyRequest, allowed: Roles): Promise<void> {
  const { id = '' } = params as { id?: string }
  const roles = allowed.filter((role) => role !== 'owner')
  return requireRole(database, caller, roles, allowed.includes('owner') && /^[\w-]+$/.test(id) ? id : undefined)
}

/** A provider may sign in the whole world. Having an account there opens nothing here. */
function requireSomeRole(known: Principal): void {
  if (known.user === undefined || hasOneOf(known, USABLE_ROLES)) return
  const detail = `${describeCaller(known)} has none of the roles ${USABLE_ROLES.join(', ')}.`
  throw new Problem(403, 'no_roles', detail)
}

async function admit(
  context: ApiContext,
  request: FastifyRequest,
  known: Principal,
  access: 'anyone' | Roles,
): Promise<void> {
  const { alsoAccess, withoutRoles, forEndUsers } = request.routeOptions.config
  request.caller = delegated(context.config, known, request.headers)
  if (!withoutRoles) requireSomeRole(known)
  // Owning a run opens its transcripts and errors, and anyone may read graphs. Neither holds for an end user.
  if ([known, request.caller].some(isEndUser) && !forEndUsers && !(access !== 'anyone' && access.includes('chat')))
    throw new Problem(403, 'forbidden', `${describeCaller(request.caller)} may only chat.`)
  await confine(context.database, request)
  if (access === 'anyone' && known.roles.join() === 'codec') throw forbidden(known, ['read'])
  if (access !== 'anyone') await requireOneOf(context, request, access)
  if (alsoAccess !== undefined) await requireOneOf(context, request, alsoAccess)
}

export function guardRoutes(app: FastifyInstance, context: ApiContext, users: OidcUsers | undefined): void {
  const identify = identifier(context, users)
  for (const name of ['caller', 'credential', 'isStillAllowed', 'confirmCaller']) app.decorateRequest(name)
  app.addHook('onRequest', async (request, reply) => {
    // A route that says nothing is closed to all but the operator's admins.
    const { access = ['admin'] } = request.routeOptions.config
    if (access === 'proves itself') return
    if (isLocalOnly(context.config)) requireLocal(context, request)
    if (access === 'public' || request.is404) return
    const { principal, credential, again } = await identify(request, reply)
    request.credential = credential
    await admit(context, request, principal, access)
    // Unlike a request with Authorization, one with a cookie may be answered from a shared cache.
    if (credential === 'session') reply.header('cache-control', 'no-store')
    request.confirmCaller = async () => {
      if (again !== undefined) await admit(context, request, await again(true), access)
      return request.caller
    }
    request.isStillAllowed = async () => {
      try {
        if (again !== undefined) await admit(context, request, await again(false), access)
        return true
      } catch (error) {
        if (error instanceof Problem) return false
        throw error
      }
    }
  })
}
