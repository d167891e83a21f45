import type { Plan } from '../compile/plan.js'
import type { Policy, ToolSpec } from '../contract/tool.js'
import type { Json } from '../values/json.js'

/** Everything that a run pins when it is accepted. */
export type Program = {
  root: string
  /** The run's graph and every graph that it can reach, by name. */
  graphs: Record<string, Plan>
  versions: Record<string, string>
  /** The tools that those graphs name or match. */
  tools: Record<string, ToolSpec>
  /** Policies for this run alone, on top of the operator's. */
  policies?: Policy[]
  /** Tools that are not really called, by the result that they give instead. Their gates open as usual. */
  stubs?: Record<string, Json>
  /** The operator's rules do not hold for calls that cannot really change anything. Only an eval sets this. */
  withoutRules?: true
  /**
   * The lessons that have been written into `graphs` and `policies`. `check` is a lesson's index in its node's checks,
   * and `rules` are the names of its rules.
   */
  lessons?: { id: string; node: string; check?: number; rules?: string[] }[]
}

export function planOf(program: Program, name: string): Plan {
  const plan = Object.hasOwn(program.graphs, name) ? program.graphs[name] : undefined
  if (plan === undefined) throw new Error(`The run has not pinned a graph named "${name}"`)
  return plan
}
