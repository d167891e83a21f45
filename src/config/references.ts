import { createHash } from 'node:crypto'
import { statSync } from 'node:fs'
import type { Config } from '../core/contract/config.js'
import { own } from '../core/json.js'
import { suggest } from './fields.js'

export type Problem = { path: PropertyKey[]; message: string }

/** What is wrong between the parts of a config whose fields are each well formed. */
export function referenceProblems(config: Config): Problem[] {
  const hashes = config.keys.map(({ key = '', sha256 }) => sha256 ?? createHash('sha256').update(key).digest('hex'))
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
    ...repeats('keys', hashes, 'another key has the same secret'),
    ...Object.keys(config.models).flatMap((name) => fallbackProblems(name, config.models)),
    ...graphFolderProblems(config.graphs),
  ]
}

function repeats(section: string, values: string[], message: string): Problem[] {
  return values.flatMap((value, index) => (values.indexOf(value) < index ? [{ path: [section, index], message }] : []))
}

function fallbackProblems(name: string, models: Config['models']): Problem[] {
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

function graphFolderProblems(folder: string | undefined): Problem[] {
  if (folder === undefined || statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return []
  return [{ path: ['graphs'], message: `${folder} is not a folder` }]
}
