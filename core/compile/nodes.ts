import type { Template } from '../expression/types.js'
import { isJsonObject } from '../values/json.js'
import type { GraphDefinition, NodeDefinition } from './format.js'
import type { Step } from './plan.js'
import type { Found, SourceSite } from './site.js'
import { checkName, compileStep } from './steps.js'
import { TARGET_WORDS } from './targets.js'

/** A node by itself, before its place in the graph is known. Ids that name no node have been reported and dropped. */
export type Draft = Found & {
  id: string
  step: Step
  needs: string[]
  optional: string[]
  writes: Record<string, Template>
}

export function compileNode(
  id: string,
  definition: NodeDefinition,
  state: GraphDefinition['state'],
  site: SourceSite,
): Draft {
  checkName(id, site, TARGET_WORDS)
  const writes: Record<string, Template> = {}
  for (const [key, value] of Object.entries(definition.writes ?? {})) {
    const here = site.at('writes', key).seeing('output', 'calls')
    const template = here.template(value)
    if (!here.namesState(key)) continue
    writes[key] = template
    const reducer = state?.[key]?.reducer
    if (value === null || 'expression' in template) continue
    if (reducer === 'sum' && typeof value !== 'number') here.error('`sum` takes a number', 'write a number')
    if (reducer === 'merge' && !isJsonObject(value)) here.error('`merge` takes a mapping', 'write { name: value }')
  }
  const step = compileStep(definition, site)

  const listed = (field: 'needs' | 'optional'): string[] => [
    ...new Set(definition[field]?.filter((other, index) => site.at(field, index).namesNode(other))),
  ]
  const reads = site.found.reads.filter(({ read: [variable, key], path }) => {
    if (key !== id || (variable !== 'nodes' && variable !== 'errors')) return true
    site.report.error(
      path,
      `"${id}" reads itself`,
      'its result is `output` in checks and writes, and its failure is `error` in onError',
    )
    return false
  })
  const targets = site.found.targets.filter(({ target, path }) => {
    const here = site.at(...path.slice(site.path.length))
    if (target.kind === 'back') return here.at('back').namesNode(target.node)
    return target.kind !== 'node' || here.namesNode(target.node, [...TARGET_WORDS])
  })
  return { id, step, needs: listed('needs'), optional: listed('optional'), writes, reads, targets }
}
