import { z } from 'zod'
import { suggest } from '../core/compile/suggest.js'
import { UNDO_VARIABLES } from '../core/compile/undo.js'
import type { Config } from '../core/contract/config.js'
import type { ToolDefinition, Undo } from '../core/contract/tool.js'
import { readsIn } from '../core/expression/reads.js'
import { parseTemplate } from '../core/expression/template.js'
import { BUILTIN_NAMES } from '../core/loop/names.js'
import { schemaProblem } from '../core/schema/validate.js'
import { isGlob } from '../core/values/glob.js'
import { isJsonObject } from '../core/values/json.js'
import { expressionProblems } from './expressions.js'
import { type ConfigProblem, count, duration, fields, risk, sayRequired, text, undo, usd } from './fields.js'

const VISIBLE = { reader: 'an undo', variables: UNDO_VARIABLES }

const callable = z.custom((value) => typeof value === 'function', 'must be a function')
const schema = z.custom(isJsonObject, 'must be a zod schema or a JSON Schema object')

const toolFields = fields({
  name: z
    .string()
    .regex(/^[\w.-]{1,128}$/, 'must be 1 to 128 letters, digits, _, . or -')
    .refine(
      (name) => !/^(ask_user$|read_result$|graph\.)/.test(name),
      'is reserved: ask_user, read_result and graph.* are built in',
    ),
  description: text,
  input: schema,
  output: schema.optional(),
  risk,
  idempotent: z.boolean().optional(),
  timeout: duration.optional(),
  concurrency: count.optional(),
  costUsd: usd.optional(),
  local: z.boolean().optional(),
  run: callable,
  reconcile: callable.optional(),
  undo: undo.optional(),
  poll: callable.optional(),
  cancel: callable.optional(),
})
  .refine((tool) => !tool.local || tool.risk === 'read', {
    path: ['local'],
    error: 'is only for tools whose risk is read',
  })
  .refine((tool) => !tool.undo || tool.risk !== 'read', {
    path: ['undo'],
    error: 'a read tool has nothing to undo: leave undo out, or raise the risk',
  })
  .refine((tool) => !tool.local || !tool.poll, {
    path: ['poll'],
    error: 'a local tool has to answer at once, so it cannot poll: leave local out',
  })

// Keeps the user's own object, whose methods may rely on `this`.
export const tool = z.custom<ToolDefinition>().superRefine((value, context) => {
  for (const { path, message } of toolFields.safeParse(value, { error: sayRequired }).error?.issues ?? []) {
    context.addIssue({ code: 'custom', path, message })
  }
})

export function toolSchemaProblems(tool: ToolDefinition, index: number): ConfigProblem[] {
  return (['input', 'output'] as const).flatMap((field) => {
    const schema: unknown = tool[field]
    const message = isJsonObject(schema) && !('~standard' in schema) ? schemaProblem(schema) : undefined
    return message === undefined ? [] : [{ path: ['tools', index, field], message }]
  })
}

/** A mistake in an undo would otherwise show only after something else has gone wrong. */
export function undoProblems(config: Config): ConfigProblem[] {
  return [
    ...config.tools.flatMap(({ undo }, index) => (undo ? problemsOf(undo, ['tools', index, 'undo'], config) : [])),
    ...Object.entries(config.mcp).flatMap(([server, { undo = {} }]) =>
      Object.entries(undo).flatMap(([tool, call]) => problemsOf(call, ['mcp', server, 'undo', tool], config, server)),
    ),
  ]
}

function problemsOf(
  { tool, args = {} }: Undo,
  at: ConfigProblem['path'],
  config: Config,
  server?: string,
): ConfigProblem[] {
  const message = whyUnusable(tool, config, server)
  return [
    ...(message === undefined ? [] : [{ path: [...at, 'tool'], message }]),
    ...expressionProblems([...at, 'args'], VISIBLE, () => readsIn(parseTemplate(args))),
  ]
}

function whyUnusable(name: string, { tools, mcp }: Config, server: string | undefined): string | undefined {
  if (isGlob(name)) return 'must name one tool: undo takes no globs'
  const tool = tools.find((each) => each.name === name)
  if (tool) return tool.risk === 'read' ? `"${name}" is a read tool, so it cannot undo anything` : undefined
  // What an MCP server offers is not known until a worker has asked it.
  if (BUILTIN_NAMES.includes(name) || Object.keys(mcp).some((each) => name.startsWith(`${each}.`))) return undefined
  const otherwise = server === undefined ? 'add it to tools' : `for this server's own, write "${server}.${name}"`
  return `no tool is named "${name}" (${suggest(name, [...tools.map((each) => each.name), ...BUILTIN_NAMES], otherwise)})`
}
