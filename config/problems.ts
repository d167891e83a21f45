import { statSync } from 'node:fs'
import type { Config } from '../core/contract/config.js'
import type { ToolDefinition } from '../core/contract/tool.js'
import { schemaProblem } from '../core/schema/validate.js'
import { isJsonObject, own } from '../core/values/json.js'
import { channelProblems } from './channel-schema.js'
import { type ConfigProblem, suggest } from './fields.js'
import { hashOfEntry } from './keys.js'
import { oidcProblems } from './oidc-schema.js'
import { policyProblems } from './policy-expressions.js'
import { triggerProblems } from './trigger-schema.js'
import { undoProblems } from './undo-problems.js'

/** What is still wrong with a config whose fields each have the right shape. */
export function findProblems(config: Config): ConfigProblem[] {
  return [
    ...repeats(
      'tools',
      config.tools.map(({ name }) => name),
      'another tool has this name',
    ),
    ...repeats(
      'keys',
      config.keys.map(({ name }) => name),
      'another key has this name',
    ),
    // Votes count per key, so one secret under two names would be ambiguous.
    ...repeats('keys', config.keys.map(hashOfEntry), 'another key has the same secret'),
    ...oidcProblems(config),
    ...(config.selfApproval || hasSeveralVoters(config)
      ? []
      : [
          {
            path: ['selfApproval'],
            message: 'false needs at least two keys or people, or nobody could approve anything',
          },
        ]),
    ...Object.keys(config.models).flatMap((name) => fallbackProblems(name, config.models)),
    ...config.policies.flatMap(policyProblems),
    ...config.tools.flatMap(toolSchemaProblems),
    ...undoProblems(config),
    ...channelProblems(config),
    ...triggerProblems(config),
    ...graphFolderProblems(config.graphs),
  ]
}

function hasSeveralVoters({ keys, oidc, people }: Config): boolean {
  return (
    oidc !== undefined || people.length > 0 || keys.length > 1 || keys.some(({ roles }) => roles.includes('delegate'))
  )
}

function repeats(section: string, values: string[], message: string): ConfigProblem[] {
  return values.flatMap((value, index) => (values.indexOf(value) < index ? [{ path: [section, index], message }] : []))
}

function fallbackProblems(name: string, models: Config['models']): ConfigProblem[] {
  const path = ['models', name, 'fallback']
  const chain = [name]
  let next = models[name]?.fallback
  if (next !== undefined && !own(models, next)) {
    return [{ path, message: `no model is named "${next}" (${suggest(next, Object.keys(models))})` }]
  }
  while (next !== undefined && !chain.includes(next)) {
    chain.push(next)
    next = own(models, next)?.fallback
  }
  return next === name ? [{ path, message: `goes in a circle: ${[...chain, name].join(' → ')}` }] : []
}

function toolSchemaProblems(tool: ToolDefinition, index: number): ConfigProblem[] {
  return (['input', 'output'] as const).flatMap((field) => {
    const schema: unknown = tool[field]
    const message = isJsonObject(schema) && !('~standard' in schema) ? schemaProblem(schema) : undefined
    return message === undefined ? [] : [{ path: ['tools', index, field], message }]
  })
}

function graphFolderProblems(folder: string | undefined): ConfigProblem[] {
  if (folder === undefined || statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return []
  return [{ path: ['graphs'], message: `${folder} is not a folder` }]
}
