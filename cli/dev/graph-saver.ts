import type { GraphSource } from '../../core/contract/built-graph.js'
import type { BelayClient } from '../../sdk/client.js'
import { type GraphResult, problemLines, readGraphFiles } from '../project/graph-files.js'
import { MODEL_HINT } from '../project/stray-key.js'
import { uploadGraph } from '../project/upload.js'

function describe(result: GraphResult, first: boolean): string[] {
  const { file, name, version, errors } = result
  if (version !== null) return [...problemLines(result), ...(first ? [] : [`Saved ${name}, version ${version}.`])]
  if (errors.every(({ message }) => message.startsWith('unknown model "default"'))) {
    return [`${file} needs a model, so it is not loaded: ${MODEL_HINT}.`]
  }
  return [...problemLines(result), `${file} was not saved. Runs go on using its last good version, if it has one.`]
}

/** Saves graph files for `belay dev`, and gives a line only for what has changed. */
export class GraphSaver {
  private readonly known = new Map<string, { source: string; result: GraphResult }>()
  private first = true

  constructor(
    private readonly client: BelayClient,
    private readonly cwd: string,
  ) {}

  /** A graph that is saved and unchanged is left alone. */
  async save(sources: GraphSource[]): Promise<string[]> {
    const lines: string[] = []
    for (const graph of await readGraphFiles(sources, this.cwd)) {
      const earlier = this.known.get(graph.file)
      const unchanged = earlier?.source === graph.source
      if (unchanged && earlier.result.version !== null) continue
      const result = await uploadGraph(this.client, graph)
      this.known.set(graph.file, { source: graph.source, result })
      if (!unchanged || JSON.stringify(result) !== JSON.stringify(earlier.result))
        lines.push(...describe(result, this.first))
    }
    this.first = false
    return lines
  }
}
