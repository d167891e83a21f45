import { z } from 'zod'
import type { BrowserConfig } from '../core/contract/browser.js'
import { count, duration, fields, name, reach, strings, text } from './fields.js'

const SHORTEST_SECRET = 8

const urlPatterns = z.array(
  text.regex(/^([A-Z]+ +)?(\*|https?:\/\/)\S*$/, 'must be a URL, or start with *, and may have a method before it'),
)

const credential = fields({
  url: text.regex(/^https?:\/\/[^/*?#\s]+\/[^#\s]*$/, 'must be a full URL with a path, and without a * in its host'),
  fields: strings.optional(),
  secrets: z
    .record(
      z.string(),
      z.string().min(SHORTEST_SECRET, `needs ${SHORTEST_SECRET} characters, or it cannot be told from a page's text`),
    )
    .refine((secrets) => Object.keys(secrets).length > 0, "must name the form's password field"),
  tenants: z.array(text).optional(),
  graphs: z.array(text).optional(),
}).refine(({ url }) => URL.canParse(url), { path: ['url'], message: 'is not a URL' })

export function browserSection(program: z.ZodType<string>): z.ZodType<BrowserConfig> {
  return fields({
    ...reach,
    credentials: z.record(name, credential).optional(),
    reads: urlPatterns.optional(),
    changes: urlPatterns.optional(),
    chromium: program.optional(),
    sandbox: z.boolean().optional(),
    maxWait: duration.optional(),
    maxSessions: count.optional(),
    idleTimeout: duration.optional(),
  })
}
