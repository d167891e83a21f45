import { closest, distance } from 'fastest-levenshtein'
import { z } from 'zod'
import { RISKS } from '../core/gate/risk.js'
import { DURATION_HINT, parseDuration } from '../core/values/duration.js'
import { isJsonObject } from '../core/values/json.js'

export const text = z.string().min(1, 'must not be empty')
export const name = z.string().regex(/^[\w-]+$/, 'a name may hold only letters, digits, _ and -')
export const count = z.int().positive()
export const strings = z.record(z.string(), z.string())
export const httpUrl = z.url({ protocol: /^https?$/, error: 'must be a URL that starts with http:// or https://' })
export const risk = z.enum(RISKS, {
  error: ({ input }) => `${input === undefined ? 'is required, and ' : ''}must be one of ${RISKS.join(', ')}`,
})
export const duration = z.custom<string>((value) => (parseDuration(value) ?? 0) > 0, {
  error: ({ input }) => `${JSON.stringify(input)} is not a duration above zero: ${DURATION_HINT}`,
})

/** The fields that say where requests may go. */
export const reach = {
  hosts: z.array(text.refine((host) => !host.includes('/'), 'must be a host name, without a scheme or path')),
  privateAddresses: z
    .array(z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], 'must be an IP address or a CIDR range'))
    .optional(),
}

/** An object that refuses unknown fields, and says which were meant. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape)
  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return undefined
      return issue.keys.map((key) => `unknown field "${key}" (${suggest(key, known)})`).join('; ')
    },
  })
}

export const undo = fields({
  tool: text,
  args: z
    .json()
    .refine(
      (args) => isJsonObject(args) || (typeof args === 'string' && /^\s*\$\{\{.*\}\}\s*$/s.test(args)),
      'must be an object of named arguments, or one expression in ${{ }} that gives one',
    )
    .optional(),
})

export function suggest(word: string, known: string[]): string {
  const nearest = closest(word, known)
  return nearest && distance(word, nearest) <= 2 ? `did you mean "${nearest}"?` : `known: ${known.join(', ')}`
}

export type ConfigProblem = { path: PropertyKey[]; message: string }
