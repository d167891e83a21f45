// Conditional requests (RFC 9110), which keep one person's change from landing on top of another's.

import { z } from 'zod'

/** The pattern can match a space in only one way. With two, a header of many tags would take for ever to refuse. */
const tags = z
  .string()
  .max(1000)
  .regex(/^(\*|((W\/)?"[^"]*"\s*(,\s*)?)+)$/, 'Send the ETag as it was given, with its quotes, or *')

export const conditionHeaders = z.looseObject({
  'if-match': tags.optional().describe('The `ETag` that you read. If it has changed since, the answer is 412.'),
  'if-none-match': tags.optional().describe('With `*`, the answer is 412 if it exists already.'),
})
export type Conditions = Pick<z.infer<typeof conditionHeaders>, 'if-match' | 'if-none-match'>

type Revision = string | number

export function etagOf(revision: Revision): string {
  return `"${revision}"`
}

/** A weak tag counts too, since a proxy that compresses a reply marks its tag as weak. */
function lists(header: string, revision: Revision | undefined): boolean {
  return revision !== undefined && (header === '*' || header.match(/"[^"]*"/g)?.includes(etagOf(revision)) === true)
}

/** `revision` is undefined for what does not exist. */
export function isMet(conditions: Conditions, revision: Revision | undefined): boolean {
  const { 'if-match': expected, 'if-none-match': unwanted } = conditions
  return (expected === undefined || lists(expected, revision)) && !(unwanted !== undefined && lists(unwanted, revision))
}
