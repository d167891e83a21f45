import { dirname } from 'node:path'
import type { z } from 'zod'
import type { Config } from '../core/contract/config.js'
import { messageOf } from '../core/errors/thrown.js'
import { isJsonObject } from '../core/values/json.js'
import { modelFromEnvironment } from './default-model.js'
import { SetupError } from './error.js'
import { type ConfigProblem, sayRequired } from './fields.js'
import { findConfigFile } from './find.js'
import { importConfig } from './import-config.js'
import { findProblems } from './problems.js'
import { configSchema } from './schema.js'
import type { Settings } from './settings.js'

export async function loadConfig(settings: Settings): Promise<Config> {
  const file = findConfigFile(settings)
  if (file === undefined) return resolveConfig({}, settings)
  const exported = await importConfig(file).catch((cause: unknown) => {
    throw new SetupError(`${file} failed to load: ${messageOf(cause)}${thrownAt(cause)}`, { cause })
  })
  return resolveConfig(exported, settings, file)
}

/** Checks what a config file exports, and completes it. */
export function resolveConfig(written: unknown, settings: Settings, file?: string): Config {
  const source = file ?? 'The config'
  if (!isJsonObject(written)) {
    throw new SetupError(`${source} must default-export an object: export default defineConfig({ … })`)
  }
  const refuse = (problems: ConfigProblem[]): SetupError =>
    new SetupError([`${source} is not valid:`, ...problems.map((problem) => describe(problem, written))].join('\n  '))

  const schema = configSchema(file ? dirname(file) : settings.cwd, settings.temporal.connection.address)
  const parsed = schema.safeParse(written, { error: sayRequired })
  if (!parsed.success) throw refuse(parsed.error.issues.flatMap(problemsOf))

  // A config with models of its own may well be reading OPENAI_API_KEY for those.
  const wantsDefault = settings.model.name !== undefined || Object.keys(parsed.data.models).length === 0
  const model = parsed.data.models.default ?? (wantsDefault ? modelFromEnvironment(settings.model) : undefined)
  const config: Config = { ...parsed.data, file, models: { ...parsed.data.models, ...(model && { default: model }) } }
  const problems = findProblems(config)
  if (problems.length > 0) throw refuse(problems)
  return config
}

/** zod says of a record's key only that it is invalid, and keeps the reason inside. */
function problemsOf(issue: z.core.$ZodIssue): ConfigProblem[] {
  return issue.code === 'invalid_key' ? issue.issues.map(({ message }) => ({ path: issue.path, message })) : [issue]
}

/** Reads `tools[2] (send_email).risk: is required`, since a position alone is hard to find in a long list. */
function describe({ path, message }: ConfigProblem, written: Record<string, unknown>): string {
  const [section, index] = path
  const list = typeof section === 'string' ? written[section] : undefined
  const entry: unknown = Array.isArray(list) && typeof index === 'number' ? list[index] : undefined
  const name = isJsonObject(entry) ? (entry.name ?? entry.tool) : undefined
  const steps = path.map((step, depth) => {
    if (typeof step !== 'number') return `${depth === 0 ? '' : '.'}${String(step)}`
    return depth === 1 && typeof name === 'string' ? `[${step}] (${name})` : `[${step}]`
  })
  return path.length === 0 ? message : `${steps.join('')}: ${message}`
}

/** The innermost line of the user's own code, which may be in a file that the config imports. */
function thrownAt(error: unknown): string {
  const frames = error instanceof Error ? (error.stack ?? '').split('\n').filter((line) => /^\s+at /.test(line)) : []
  const frame = frames.find((line) => /:\d+:\d+/.test(line) && !/node_modules|node:|data:/.test(line))
  return frame ? `\n  ${frame.trim()}` : ''
}
