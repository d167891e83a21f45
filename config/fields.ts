import { z } from 'zod'
import { suggest } from '../core/compile/suggest.js'
import { RISKS } from '../core/gate/risk.js'
import { DURATION_HINT, parseDuration } from '../core/values/duration.js'
import { isJsonObject } from '../core/values/json.js'

export const text = z.string().min(1, 'must not be empty')
export const name = z.string().regex(/^[\w-]+$/, 'a name may hold only letters, digits, _ and -')
export const count = z.int().positive()
export const usd = z.number().nonnegative()
export const strings = z.record(z.string(), z.string())
export const httpUrl = z.url({ protocol: /^https?$/, error: 'must be a URL that starts with http:// or https://' })
export const risk = z.enum(RISKS, {
  error: ({ input }) => `${input === undefined ? 'is required, and ' : ''}must be one of ${RISKS.join(', ')}`,
})
export const duration = z.custom<string>((value) => (parseDuration(value) ?? 0) > 0, {
  error: ({ input }) => `${JSON.stringify(input)} is not a duration above zero: ${DURATION_HINT}`,
})

/** An object that refuses unknown fields, and says which were meant. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape)
  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return undefined
      return issue.keys.map((key) => `unknown field "${key}" (${hintFor(key, known)})`).join('; ')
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

/** The name that was probably meant, or else all that are known. */
export function hintFor(word: string, known: string[]): string | undefined {
  return suggest(word, known, `known: ${known.join(', ')}`)
}

export type ConfigProblem = { path: PropertyKey[]; message: string }

/** For a section's values that must differ. An undefined one repeats nothing. */
export function repeats(values: unknown[], problemAt: (index: number) => ConfigProblem): ConfigProblem[] {
  return values.flatMap((value, index) =>
    value !== undefined && values.indexOf(value) < index ? problemAt(index) : [],
  )
}

export function sayRequired(issue: z.core.$ZodRawIssue): string | undefined {
  return issue.code === 'invalid_type' && issue.input === undefined ? 'is required' : undefined
}
