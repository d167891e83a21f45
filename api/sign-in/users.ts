// Who it is that comes with the provider's token, or with a session that the provider began.

import type { OidcConfig } from '../../core/contract/oidc.js'
import type { Principal } from '../../core/people/principal.js'
import { digest } from '../../core/values/digest.js'
import { claimFirstIssuer } from '../../store/sessions.js'
import type { ApiContext } from '../context.js'
import { Problem } from '../http/problems.js'
import { requireRecent, verifyAccessToken } from './access-token.js'
import { type Profile, principalOfProfile, profileOf } from './claims.js'
import { Provider } from './provider.js'
import { type Checked, RECHECK_EVERY_MS, recheck } from './recheck.js'
import type { SessionSecret } from './session-secret.js'
import { type PersonSession, type Session, sessionEnded } from './sessions.js'

const SUB = /^[^\p{Cc}\p{Cs}]{1,255}$/u
const UNCONFIRMED =
  'Belay cannot ask the identity provider for your roles again, so you cannot decide. ' +
  'The provider has to put them in userinfo, or in the tokens that it gives for a refresh token.'

export class OidcUsers {
  readonly provider: Provider
  /** Stands for the part of the config that says who a person is. A session that was begun under another is over. */
  readonly configDigest: string
  private firstIssuer: string | undefined
  private readonly rechecks: Map<string, Promise<Checked>> = new Map()

  constructor(
    private readonly context: ApiContext,
    readonly oidc: OidcConfig,
  ) {
    const { issuer, formerIssuer = '', clientId, claims } = oidc
    this.provider = new Provider(oidc, context.log)
    this.configDigest = digest([issuer, formerIssuer, clientId, claims.roles, claims.tenant ?? ''])
  }

  /** A `sub` is unique only within its issuer, so those of any issuer after the first bear its name. */
  async userOf(sub: string): Promise<string> {
    if (!SUB.test(sub))
      throw new Problem(401, 'unauthorized', 'The claim "sub" has to be 1 to 255 printable characters.')
    const issuer = new URL(this.oidc.formerIssuer ?? this.oidc.issuer).href
    this.firstIssuer ??= await claimFirstIssuer(this.context.database, issuer)
    return issuer === this.firstIssuer ? sub : `${issuer}#${sub}`
  }

  principalOf(user: string, profile: Profile): Principal {
    return principalOfProfile(this.context.config, this.oidc, user, profile)
  }

  async ofToken(token: string, decides: boolean): Promise<Principal> {
    const claims = await verifyAccessToken(this.provider, token)
    if (decides) requireRecent(this.provider, claims)
    return this.principalOf(await this.userOf(claims.sub), profileOf(this.oidc.claims, { accessToken: claims }))
  }

  async ofSession({ secret, content, uncheckedMs }: Session<PersonSession>, decides: boolean): Promise<Principal> {
    if (content.configDigest !== this.configDigest) throw sessionEnded()
    if (decides) {
      const { profile, confirmed } = await recheck(this.context.database, this.provider, secret)
      if (!confirmed) throw new Problem(403, 'roles_unconfirmed', UNCONFIRMED)
      return this.principalOf(content.user, profile)
    }
    const { profile } = uncheckedMs < RECHECK_EVERY_MS ? content : await this.recheckOnce(secret)
    return this.principalOf(content.user, profile)
  }

  /** A page sends many requests together, and each would otherwise wait out a silent provider in turn. */
  private recheckOnce(secret: SessionSecret): Promise<Checked> {
    const { idHash } = secret
    const checking =
      this.rechecks.get(idHash) ??
      recheck(this.context.database, this.provider, secret, RECHECK_EVERY_MS).finally(() =>
        this.rechecks.delete(idHash),
      )
    this.rechecks.set(idHash, checking)
    return checking
  }
}
