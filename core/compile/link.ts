import type { Catalogue } from '../contract/tool.js'
import type { Program } from '../engine/program.js'
import { matchesGlob } from '../values/glob.js'
import type { JsonObject } from '../values/json.js'
import { compileGraph } from './compile.js'
import type { Plan } from './plan.js'
import type { Problem } from './report.js'
import { usesOf } from './uses.js'

type Linkable = { name: string; version: string; definition: JsonObject; plan: Plan }

/**
 * Pins a graph together with the graphs and tools that it reaches now. Each is checked again, since tools, models and
 * subgraphs may have changed since it was saved. Types are not: a fault there may lie on a path that no run takes.
 */
export function link(
  root: Linkable,
  saved: Map<string, Linkable>,
  catalogue: Catalogue,
): { program: Program } | { errors: Problem[] } {
  const reached = new Map([[root.name, root]])
  const environment = { catalogue, graphs: (name: string) => (reached.get(name) ?? saved.get(name))?.plan }
  for (const { name, definition, plan } of reached.values()) {
    const checked = compileGraph(definition, { ...environment, name, checksTypes: false })
    if (!checked.ok)
      return { errors: checked.errors.map(({ line, ...error }) => ({ ...error, path: `${name}: ${error.path}` })) }
    for (const next of usesOf(plan).graphs) {
      const graph = saved.get(next)
      if (graph !== undefined && !reached.has(next)) reached.set(next, graph)
    }
  }

  const graphs = [...reached.values()]
  const patterns = graphs.flatMap(({ plan }) => usesOf(plan).tools)
  const pinned = new Set(catalogue.tools.filter(({ name }) => patterns.some((pattern) => matchesGlob(pattern, name))))
  // The loop also visits what it adds, since an undo is an effect that may have an undo of its own. No agent gains a
  // tool by this, because every tool that its globs match is pinned already.
  for (const { undo } of pinned) {
    const undoing = undo && catalogue.tools.find(({ name }) => name === undo.tool)
    if (undoing) pinned.add(undoing)
  }
  const tools = catalogue.tools.filter((tool) => pinned.has(tool))
  return {
    program: {
      root: root.name,
      graphs: Object.fromEntries(graphs.map(({ name, plan }) => [name, plan])),
      versions: Object.fromEntries(graphs.map(({ name, version }) => [name, version])),
      tools: Object.fromEntries(tools.map(({ accepts, output, ...tool }) => [tool.name, tool])),
    },
  }
}
