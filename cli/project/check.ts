// Checks graph files as an upload would, without a server.

import type { Settings } from '../../config/settings.js'
import { compileGraph } from '../../core/compile/compile.js'
import { toMermaid } from '../../core/compile/mermaid.js'
import { usesOf } from '../../core/compile/uses.js'
import type { GraphSource } from '../../core/contract/built-graph.js'
import type { Config } from '../../core/contract/config.js'
import type { Catalogue, ToolSpec } from '../../core/contract/tool.js'
import type { Inspection } from '../../worker/inspect.js'
import { findGraphs, type GraphFile, type GraphResult, readGraphFiles } from './graph-files.js'

type CheckedGraph = GraphResult & { mermaid: string | null }
export type Project = { config: Config; inspection: Inspection }

export async function inspectProject(settings: Settings, config: Config): Promise<Project> {
  const { inspect } = await import('../../worker/inspect.js')
  return { config, inspection: await inspect(settings, config) }
}

/** Whether the tool is of an MCP server that has not answered. */
export function isUnlisted({ mcpProblems }: Inspection, name: string): boolean {
  return mcpProblems.some(({ server, tool }) => tool === undefined && name.startsWith(`${server}.`))
}

/** What cannot be known here, such as in CI, is taken on trust: the model `default`, and a silent MCP server's tools. */
function catalogueFor(inspection: Inspection, graphs: GraphFile[]): Catalogue {
  const { catalogue } = inspection
  const used = new Set(graphs.flatMap(({ plan }) => (plan === undefined ? [] : usesOf(plan).tools)))
  const trusted = [...used]
    .filter((name) => isUnlisted(inspection, name))
    .map(
      (name): ToolSpec => ({ name, description: '', input: {}, risk: 'reversible', idempotent: false, timeoutMs: 1 }),
    )
  const hasDefault = catalogue.models.some(({ name }) => name === 'default')
  const models = hasDefault ? catalogue.models : [...catalogue.models, { name: 'default', priced: false }]
  return { ...catalogue, models, tools: [...catalogue.tools, ...trusted] }
}

export async function checkGraphs(
  files: GraphSource[],
  project: Project | undefined,
  cwd: string,
): Promise<CheckedGraph[]> {
  const graphs = await readGraphFiles(files, cwd)
  const others = findGraphs(project?.config.graphs ?? [], cwd).filter((file) => !files.includes(file))
  const known = [...(await readGraphFiles(others, cwd)), ...graphs]
  const plans = new Map(known.flatMap(({ name, plan }) => (plan === undefined ? [] : [[name, plan] as const])))
  const environment = project && {
    catalogue: catalogueFor(project.inspection, known),
    graphs: (name: string) => plans.get(name),
    graphNames: [...plans.keys()],
  }
  return graphs.map(({ file, name, source, errors }): CheckedGraph => {
    const refused = { file, name, version: null, errors, warnings: [], mermaid: null }
    if (errors.length > 0) return refused
    const compiled = compileGraph(source, { ...environment, name })
    if (!compiled.ok) return { ...refused, errors: compiled.errors, warnings: compiled.warnings }
    return { ...refused, version: compiled.version, warnings: compiled.warnings, mermaid: toMermaid(compiled.plan) }
  })
}
