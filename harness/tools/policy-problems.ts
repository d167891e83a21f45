import { suggest } from '../../core/compile/suggest.js'
import type { Policy, ToolSpec } from '../../core/contract/tool.js'
import { matchesAnyTool, unknownToolsIn, withServer } from '../../core/rules/tool-names.js'

/** `tool` is the name that no tool has. */
export type PolicyProblem = { tool: string; message: string; remedy: string }

/** The names in policies that match no tool, which are most likely slips. */
export function policyProblems(policies: Policy[], specs: ToolSpec[]): PolicyProblem[] {
  const tools = specs.map(({ name }) => name)
  const problem = (tool: string, message: string): PolicyProblem => {
    const hint = suggest(withServer(tool, tools), tools, 'no tool has one like it.') ?? ''
    return { tool, message, remedy: `Correct the name: ${hint}` }
  }
  return policies.flatMap(({ tool, if: condition, require }) => {
    const conditions = [condition, require].filter((source) => typeof source === 'string')
    const unknown = new Set(conditions.flatMap((source) => unknownToolsIn(source, tools)))
    return [
      ...(matchesAnyTool(tool, tools) ? [] : [problem(tool, `The policy on ${tool} matches no tool`)]),
      ...[...unknown].map((name) => problem(name, `The policy on ${tool} looks for "${name}", which is no tool`)),
    ]
  })
}
