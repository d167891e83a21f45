import type { Config } from '../core/contract/config.js'
import { own } from '../core/values/json.js'
import { channelProblems } from './channel-schema.js'
import { type ConfigProblem, hintFor, repeats } from './fields.js'
import { graphProblems } from './graph-schema.js'
import { hashOfEntry } from './keys.js'
import { oidcProblems } from './oidc-schema.js'
import { policyProblems } from './policy-schema.js'
import { toolSchemaProblems, undoProblems } from './tool-schema.js'
import { triggerProblems } from './trigger-schema.js'

/** What is still wrong with a config whose fields each have the right shape. */
export function findProblems(config: Config): ConfigProblem[] {
  const { tools, keys } = config
  const at = (section: string, message: string) => (index: number) => ({ path: [section, index], message })
  const nameOf = ({ name }: { name: string }): string => name
  return [
    ...repeats(tools.map(nameOf), at('tools', 'another tool has this name')),
    ...repeats(keys.map(nameOf), at('keys', 'another key has this name')),
    // Votes count per key, so one secret under two names would be ambiguous.
    ...repeats(keys.map(hashOfEntry), at('keys', 'another key has the same secret')),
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
    ...tools.flatMap(toolSchemaProblems),
    ...undoProblems(config),
    ...channelProblems(config),
    ...triggerProblems(config),
    ...graphProblems(config.graphs),
  ]
}

function hasSeveralVoters({ keys, oidc, people }: Config): boolean {
  return (
    oidc !== undefined || people.length > 0 || keys.length > 1 || keys.some(({ roles }) => roles.includes('delegate'))
  )
}

function fallbackProblems(name: string, models: Config['models']): ConfigProblem[] {
  const path = ['models', name, 'fallback']
  const chain = [name]
  let next = models[name]?.fallback
  if (next !== undefined && !own(models, next)) {
    return [{ path, message: `no model is named "${next}" (${hintFor(next, Object.keys(models))})` }]
  }
  while (next !== undefined && !chain.includes(next)) {
    chain.push(next)
    next = own(models, next)?.fallback
  }
  return next === name ? [{ path, message: `goes in a circle: ${[...chain, name].join(' → ')}` }] : []
}
