import { isAbsolute, resolve } from 'node:path'
import { z } from 'zod'
import type { BrowserConfig } from '../core/contract/browser.js'
import type { HarnessConfig, McpServerConfig } from '../core/contract/harness.js'
import { messageOf } from '../core/errors/thrown.js'
import { isGlob } from '../core/values/glob.js'
import { isJsonObject } from '../core/values/json.js'
import { count, duration, fields, httpUrl, name, risk, strings, text, undo } from './fields.js'

type Sections = { [Name in keyof HarnessConfig]-?: z.ZodOptional<z.ZodType<NonNullable<HarnessConfig[Name]>>> }

const pattern = z.union([text, z.instanceof(RegExp)]).superRefine((source, context) => {
  try {
    new RegExp(source)
  } catch (error) {
    context.addIssue(messageOf(error))
  }
})

/** The fields that say where requests may go. */
const reach = {
  hosts: z.array(text.refine((host) => !host.includes('/'), 'must be a host name, without a scheme or path')),
  privateAddresses: z
    .array(z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], 'must be an IP address or a CIDR range'))
    .optional(),
}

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

function browserSection(program: z.ZodType<string>): z.ZodType<BrowserConfig> {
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

/** The sections on what agents may reach, with paths resolved from `folder`. */
export function harnessSections(folder: string): Sections {
  const path = text.transform((value) => resolve(folder, value))
  // A bare name is looked up on the PATH.
  const program = text.transform((value) => (value.includes('/') ? resolve(folder, value) : value))
  // A colon marks a URL, in git's `host:path` form too.
  const repo = text.transform((value) => (isAbsolute(value) || value.includes(':') ? value : resolve(folder, value)))
  return {
    mcp: z.record(name, mcpServer(program, path)).optional(),
    sandbox: fields({
      commands: z.array(program),
      isolation: z.enum(['bubblewrap', 'none']).optional(),
      timeout: duration.optional(),
      maxMemoryMb: count.optional(),
      maxOutputBytes: count.optional(),
      readOnlyPaths: z.array(path).optional(),
      env: strings.optional(),
    }).optional(),
    workspaces: fields({
      repos: z.array(repo).optional(),
      maxSizeMb: z.number().positive().optional(),
      idleTimeout: duration.optional(),
    }).optional(),
    browser: browserSection(program).optional(),
    fetch: fields({
      ...reach,
      timeout: duration.optional(),
      maxBytes: count.optional(),
    }).optional(),
    sql: z
      .record(
        name,
        fields({
          url: z.string().regex(/^postgres(ql)?:\/\//, 'must be a URL that starts with postgres://'),
          description: text.optional(),
          timeout: duration.optional(),
          maxRows: count.optional(),
        }),
      )
      .optional(),
    skills: z.array(path).optional(),
    redaction: fields({ secrets: z.array(text).optional(), patterns: z.record(name, pattern).optional() }).optional(),
  }
}

function mcpServer(program: z.ZodType<string>, path: z.ZodType<string>): z.ZodType<McpServerConfig> {
  const options = {
    risk: z.record(z.string(), risk).optional(),
    idempotent: z.array(text).optional(),
    undo: z
      .record(
        text.refine((tool) => !isGlob(tool), 'must name one tool: undo takes no globs'),
        undo,
      )
      .optional(),
    timeout: duration.optional(),
    connectTimeout: duration.optional(),
  }
  const http = fields({ ...options, url: httpUrl, headers: strings.optional() })
  const stdio = fields({
    ...options,
    command: program,
    args: z.array(z.string()).optional(),
    env: strings.optional(),
    cwd: path.optional(),
  })
  // A union would report only that neither form fits.
  return z.unknown().transform((server, context) => {
    const parsed = (isJsonObject(server) && 'url' in server ? http : stdio).safeParse(server)
    if (parsed.success) return parsed.data
    for (const issue of parsed.error.issues)
      context.addIssue({ code: 'custom', path: issue.path, message: issue.message })
    return z.NEVER
  })
}
