export const EXIT = { ok: 0, failed: 1, usage: 2, waiting: 3, unreachable: 4, forbidden: 5, interrupted: 130 } as const
export type ExitCode = (typeof EXIT)[keyof typeof EXIT]

/** A flag, an argument or a file that cannot be used. Nothing has been changed on the server. */
export class UsageError extends Error {
  override readonly name = 'UsageError'
}
