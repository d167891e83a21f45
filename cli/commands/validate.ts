import { labelOf } from '../../core/compile/graph-file.js'
import { EXIT, type ExitCode } from '../exit.js'
import type { Invocation } from '../invocation.js'
import { checkGraphs, inspectProject } from '../project/check.js'
import { chooseGraphFiles, loadProjectConfig } from '../project/config.js'
import { type GraphResult, problemLines } from '../project/graph-files.js'
import { MODEL_HINT } from '../project/stray-key.js'

type Flags = { mermaid?: boolean; strict?: boolean }

/** A graph of the config has no file, and the label in its place would only repeat its name. */
function validLine(graph: GraphResult): string {
  const place = graph.file === labelOf(graph) ? '' : `${graph.file}: `
  return `${place}${graph.name} is valid, version ${graph.version}`
}

export async function validate({ settings, terminal }: Invocation, paths: string[], flags: Flags): Promise<ExitCode> {
  const config = await loadProjectConfig(settings)
  const files = chooseGraphFiles(paths, config, settings.cwd)
  const project = config && (await inspectProject(settings, config))
  const graphs = await checkGraphs(files, project, settings.cwd)

  const silent = project?.inspection.mcpProblems.filter(({ tool }) => tool === undefined) ?? []
  const unchecked = [
    ...(config ? [] : ['No config file was found, so tools, models and subgraphs were not checked.']),
    ...(config && !config.models.default ? [`No default model is set. Agents need one to run: ${MODEL_HINT}.`] : []),
    ...silent.map(({ server, message }) => `The tools of the MCP server ${server} were not checked: ${message}`),
  ]
  const ok = graphs.every(({ errors, warnings }) => errors.length === 0 && !(flags.strict && warnings.length > 0))
  const verdicts = graphs.flatMap((graph) => [
    ...problemLines(graph),
    ...(graph.version === null ? [] : [validLine(graph)]),
  ])
  const drawings = graphs.flatMap(({ mermaid }) => mermaid?.trimEnd() ?? [])
  if (flags.mermaid) terminal.note(verdicts.join('\n'))
  terminal.result({ ok, graphs, unchecked }, flags.mermaid ? drawings.join('\n\n') : verdicts.join('\n'))
  for (const line of unchecked) terminal.note(line, 'dim')
  // A server that has not answered may have the tool.
  const slips = silent.length === 0 ? (project?.inspection.policyProblems ?? []) : []
  for (const { message, remedy } of slips) terminal.note(`${message}. ${remedy}`, 'yellow')
  return ok ? EXIT.ok : EXIT.failed
}
