// An agent node's `rules`.

import type { WrittenRule } from '../contract/rule.js'
import { GRAPH_PREFIX, HANDOFF_PREFIX } from '../loop/names.js'
import { RULE_VARIABLES } from '../rules/judge.js'
import { isGlob, matchesGlob } from '../values/glob.js'
import type { AgentDefinition } from './format.js'
import type { SourceSite } from './site.js'
import { suggest } from './suggest.js'

/** A graph that the agent calls may use any tool, and two globs may have tools in common. */
function mayMatch(pattern: string, offered: string): boolean {
  if (offered.startsWith(GRAPH_PREFIX) || (isGlob(pattern) && isGlob(offered))) return true
  return matchesGlob(pattern, offered) || matchesGlob(offered, pattern)
}

export function compileRules(
  { rules, tools = [], handoffs = {} }: AgentDefinition,
  site: SourceSite,
): WrittenRule[] | undefined {
  const ofHandoffs = Object.entries(handoffs).flatMap(([name, { tools = [] }]) => [HANDOFF_PREFIX + name, ...tools])
  const offered = [...tools, ...ofHandoffs]
  return rules?.map((rule, index) => {
    const here = site.at('rules', index).confinedTo(RULE_VARIABLES, `a rule sees only ${RULE_VARIABLES.join(', ')}`)
    // A typo in the name would leave the tool unguarded, and nobody would notice.
    if (!offered.some((name) => mayMatch(rule.tool, name)))
      here.at('tool').error(`this agent has no tool "${rule.tool}"`, suggest(rule.tool, offered) ?? 'add it to `tools`')
    const condition = rule.if === undefined ? undefined : here.at('if').expression(rule.if)
    return { ...rule, if: condition, require: here.at('require').expression(rule.require) }
  })
}
