/** `session.expiresAt` is in seconds since 1970, and `now` is a Date. */
export function isValid(session, now) {
  return session.expiresAt > now.getSeconds()
}
