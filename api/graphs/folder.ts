import { readdir, readFile } from 'node:fs/promises'
import { basename, extname, join } from 'node:path'
import { describeProblem, graphNameOf, isGraphFile, labelOf, textOf } from '../../core/compile/graph-file.js'
import { readSource } from '../../core/compile/source.js'
import type { GraphSource } from '../../core/contract/built-graph.js'
import { decodeText } from '../http/bodies.js'
import { invalid, Problem } from '../http/problems.js'
import type { Library } from './library.js'

export type FileProblem = { file: string; problem: Problem }

/** `owners` has the file that first claimed each name. */
async function saveOne(
  library: Library,
  graph: GraphSource,
  owners: Map<string, string>,
): Promise<FileProblem | undefined> {
  const isFile = typeof graph === 'string'
  const file = isFile ? graph : labelOf(graph)
  try {
    const source = isFile ? decodeText(await readFile(file)) : textOf(graph)
    const name = graphNameOf(readSource(source), basename(file, extname(file)))
    const owner = owners.get(name) ?? file
    if (owner !== file)
      throw invalid('invalid_graph', [
        { path: 'name', message: `${owner} is named "${name}" too`, remedy: 'rename one' },
      ])
    owners.set(name, file)
    await library.save(name, source)
    return undefined
  } catch (error) {
    if (error instanceof Problem && error.status < 500) return { file, problem: error }
    throw error
  }
}

async function filesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder, { recursive: true })
  return names
    .filter((name) => isGraphFile(basename(name)))
    .sort()
    .map((name) => join(folder, name))
}

/** Saves the config's graphs, and every graph file under its folders. Returns those that failed. */
export async function saveGraphs(library: Library, sources: GraphSource[]): Promise<FileProblem[]> {
  const found = await Promise.all(sources.map((source) => (typeof source === 'string' ? filesIn(source) : [source])))
  let graphs: GraphSource[] = found.flat()
  const owners = new Map<string, string>()
  // A graph that runs another fails until that one is saved, so the failures are tried again while any succeeds.
  for (;;) {
    const failed = new Map<GraphSource, FileProblem>()
    for (const graph of graphs) {
      const problem = await saveOne(library, graph, owners)
      if (problem) failed.set(graph, problem)
    }
    if (failed.size === 0 || failed.size === graphs.length) return [...failed.values()]
    graphs = [...failed.keys()]
  }
}

export function describeFileProblem({ file, problem }: FileProblem): string {
  const lines = (problem.more.errors ?? []).map((each) => describeProblem(each, file))
  return lines.join('\n') || `${file}: ${problem.message}`
}
