import { ASK_USER, GRAPH_PREFIX, RUN_COMMAND } from '../loop/names.js'
import type { Path } from '../values/path.js'
import type { Plan, Step } from './plan.js'

/** Something outside the graph that a step names. `by` says what would use it. */
export type Use = {
  kind: 'tool' | 'model' | 'graph'
  name: string
  by: 'node' | 'agent' | 'check' | 'undo'
  path: Path
}

/** What the plan itself names; its subgraphs have uses of their own. Tools may be globs. */
export function usesOf(plan: Plan): { tools: string[]; models: string[]; graphs: string[] } {
  const uses = plan.nodes.flatMap((node) => usesIn(node, []))
  const named = (kind: Use['kind']): string[] => [
    ...new Set(uses.filter((use) => use.kind === kind).map(({ name }) => name)),
  ]
  return { tools: named('tool'), models: named('model'), graphs: named('graph') }
}

/** A step and the bodies inside it, outermost first. */
export function stepsIn(step: Step, path: Path): { step: Step; path: Path }[] {
  return [{ step, path }, ...(step.type === 'map' ? stepsIn(step.body, [...path, 'node']) : [])]
}

export function usesIn(outer: Step, base: Path): Use[] {
  return stepsIn(outer, base).flatMap(({ step, path }) => [...ownUses(step, path), ...checkUses(step, path)])
}

/** Every type is listed, because a tool that is missed here is neither pinned nor checked for its risk. */
function ownUses(step: Step, path: Path): Use[] {
  switch (step.type) {
    case 'tool': {
      const call: Use = { kind: 'tool', name: step.tool, by: 'node', path: [...path, 'tool'] }
      if (step.undo === undefined) return [call]
      return [call, { kind: 'tool', name: step.undo.tool, by: 'undo', path: [...path, 'undo', 'tool'] }]
    }
    case 'graph':
      return [{ kind: 'graph', name: step.graph, by: 'node', path: [...path, 'graph'] }]
    case 'agent': {
      const handoffs = Object.entries(step.handoffs).flatMap(([name, handoff]) =>
        agentUses(handoff, [...path, 'handoffs', name]),
      )
      return [...agentUses(step, path), ...handoffs]
    }
    case 'approval':
    case 'code':
    case 'map':
    case 'router':
    case 'value':
    case 'wait':
      return []
  }
}

function agentUses({ model, tools = [] }: { model?: string; tools?: string[] }, base: Path): Use[] {
  const offered = tools.flatMap((name, index): Use[] => {
    const path = [...base, 'tools', index]
    if (name.startsWith(GRAPH_PREFIX))
      return [{ kind: 'graph', name: name.slice(GRAPH_PREFIX.length), by: 'agent', path }]
    return name === ASK_USER ? [] : [{ kind: 'tool', name, by: 'agent', path }]
  })
  return model === undefined
    ? offered
    : [{ kind: 'model', name: model, by: 'agent', path: [...base, 'model'] }, ...offered]
}

function checkUses({ checks }: Step, base: Path): Use[] {
  return checks.flatMap((check, index): Use[] => {
    const path = [...base, 'checks', index]
    if (check.kind === 'tool') return [{ kind: 'tool', name: check.tool, by: 'check', path: [...path, 'tool'] }]
    if (check.kind === 'command') return [{ kind: 'tool', name: RUN_COMMAND, by: 'check', path: [...path, 'command'] }]
    return check.kind === 'judge' ? [{ kind: 'model', name: check.model, by: 'check', path: [...path, 'model'] }] : []
  })
}
