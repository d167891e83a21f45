/** Who submitted the run. */
export type Caller = {
  /** The key's name. It is `local` without keys, and `oidc` for a person who has signed in. */
  name: string
  roles: string[]
  /** The person that the run is for. */
  user?: string
  tenant?: string
}
