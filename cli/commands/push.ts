import { connect } from '../connect.js'
import { EXIT, type ExitCode } from '../exit.js'
import type { Invocation } from '../invocation.js'
import { chooseGraphFiles, loadProjectConfig } from '../project/config.js'
import { type GraphResult, problemLines, readGraphFiles } from '../project/graph-files.js'
import { uploadGraph } from '../project/upload.js'

export async function push(invocation: Invocation, paths: string[], flags: { force?: boolean }): Promise<ExitCode> {
  const { settings, terminal } = invocation
  const client = connect(invocation)
  const config = paths.length === 0 ? await loadProjectConfig(settings) : undefined
  const graphs: GraphResult[] = []
  for (const graph of await readGraphFiles(chooseGraphFiles(paths, config, settings.cwd), settings.cwd)) {
    graphs.push(await uploadGraph(client, graph, flags))
  }
  const ok = graphs.every(({ version }) => version !== null)
  const lines = graphs.flatMap((graph) => [
    ...problemLines(graph),
    `${graph.file}: ${graph.version === null ? 'not saved' : `saved ${graph.name}, version ${graph.version}`}`,
  ])
  terminal.result({ ok, graphs }, lines.join('\n'))
  return ok ? EXIT.ok : EXIT.failed
}
