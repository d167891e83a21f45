import { z } from 'zod'

export const Identity = z
  .object({
    name: z.string().describe("The key's name, `local` where no keys are set, or `oidc` for a person who signed in."),
    roles: z.array(z.string()),
    user: z.string().optional().describe("The person's id."),
    displayName: z.string().optional(),
    tenant: z.string().optional(),
    graphs: z.array(z.string()).optional().describe('The only graphs that the caller may start and read.'),
  })
  .meta({ id: 'Identity' })
export type Identity = z.infer<typeof Identity>

/** What the console is told before it knows who is there. `csrfToken` comes with a session. */
export type SignInState = { takesKeys: boolean; signInUrl?: string; csrfToken?: string }

export const CSRF_HEADER = 'belay-csrf'

/** Who submitted the run. */
export type Caller = {
  /** The key's name. It is `local` without keys, and `oidc` for a person who has signed in. */
  name: string
  roles: string[]
  /** The person that the run is for. */
  user?: string
  tenant?: string
}
