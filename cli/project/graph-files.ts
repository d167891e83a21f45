import { readdirSync, statSync } from 'node:fs'
import { basename, extname, join, relative, resolve } from 'node:path'
import { isBuiltGraph, withSubgraphs } from '../../core/compile/built-graphs.js'
import { compileGraph } from '../../core/compile/compile.js'
import { describeProblem, graphNameOf, isGraphFile, isModule, labelOf, textOf } from '../../core/compile/graph-file.js'
import type { Plan } from '../../core/compile/plan.js'
import type { Problem } from '../../core/compile/report.js'
import { readSource } from '../../core/compile/source.js'
import { usesOf } from '../../core/compile/uses.js'
import type { GraphSource } from '../../core/contract/built-graph.js'
import { messageOf } from '../../core/errors/thrown.js'
import { isJsonObject } from '../../core/values/json.js'
import { toJson } from '../../core/values/to-json.js'
import { decode, readBytes, unreadable } from '../input/text-file.js'

/** `plan` is there when the file is sound in itself, whatever tools and graphs it names. */
export type GraphFile = { file: string; name: string; source: string; plan?: Plan; errors: Problem[] }
export type GraphResult = { file: string; name: string; version: string | null; errors: Problem[]; warnings: Problem[] }

/** The absolute paths of a file, or of the YAML and JSON files under a folder. */
function findGraphFiles(path: string, cwd: string): string[] {
  const absolute = resolve(cwd, path)
  try {
    if (!statSync(absolute).isDirectory()) return [absolute]
    const names = readdirSync(absolute, { recursive: true, encoding: 'utf8' })
    return names
      .filter((name) => isGraphFile(basename(name)))
      .sort()
      .map((name) => join(absolute, name))
  } catch (error) {
    throw unreadable(path, error)
  }
}

/** The same graphs, with each folder's files in its place. */
export function findGraphs(sources: GraphSource[], cwd: string): GraphSource[] {
  return sources.flatMap((source): GraphSource[] =>
    typeof source === 'string' ? findGraphFiles(source, cwd) : [source],
  )
}

/** A module gives its default export, or else every graph() that it exports. Their subgraphs come first. */
async function textsIn(file: string, cwd: string): Promise<string[]> {
  if (!isModule(file)) return [decode(await readBytes(file, cwd, 'It'), 'It')]
  const { importModule } = await import('../../config/import-config.js')
  const exports = await importModule(resolve(cwd, file))
  const main = exports.default
  if (isJsonObject(main) && !isBuiltGraph(main)) return [JSON.stringify(toJson(main), null, 2)]
  const graphs = (isBuiltGraph(main) ? [main] : Object.values(exports)).filter(isBuiltGraph)
  if (graphs.length > 0) return withSubgraphs<never>(graphs).map(textOf)
  throw new Error('It has to export a graph(), or to default-export a graph: export default defineGraph({ … })')
}

const stemOf = (file: string): string => basename(file, extname(file))

async function readGraphs(given: GraphSource, cwd: string): Promise<GraphFile[]> {
  if (typeof given !== 'string') return [readGraph(labelOf(given), textOf(given))]
  const file = given.startsWith(`${cwd}/`) ? relative(cwd, given) : given
  let texts: string[]
  try {
    texts = await textsIn(file, cwd)
  } catch (error) {
    return [{ file, name: stemOf(file), source: '', errors: [{ path: '', message: messageOf(error) }] }]
  }
  return texts.map((source) => readGraph(file, source))
}

function readGraph(file: string, source: string): GraphFile {
  const stem = stemOf(file)
  const read = readSource(source)
  if ('errors' in read) return { file, name: stem, source, errors: read.errors }
  const name = graphNameOf(read, stem)
  const compiled = compileGraph(source, { name })
  return { file, name, source, errors: [], ...(compiled.ok && { plan: compiled.plan }) }
}

/** Each graph comes after those that it runs. A second file with the same name gets an error. */
export async function readGraphFiles(sources: GraphSource[], cwd: string): Promise<GraphFile[]> {
  const read: GraphFile[] = []
  for (const source of new Set(sources)) read.push(...(await readGraphs(source, cwd)))
  const graphs: GraphFile[] = []
  const byName = new Map<string, GraphFile>()
  for (const graph of read) {
    const first = byName.get(graph.name)
    // Several modules may bring the same subgraph along.
    if (isModule(graph.file) && graph.source !== '' && first?.source === graph.source) continue
    if (first === undefined) byName.set(graph.name, graph)
    else
      graph.errors.push({ path: 'name', message: `${first.file} is named "${graph.name}" too`, remedy: 'rename one' })
    graphs.push(graph)
  }
  const seen = new Set<GraphFile>()
  const inOrder = (graph: GraphFile | undefined): GraphFile[] => {
    if (graph === undefined || seen.has(graph)) return []
    seen.add(graph)
    const used = graph.plan === undefined ? [] : usesOf(graph.plan).graphs
    return [...used.flatMap((name) => inOrder(byName.get(name))), graph]
  }
  return graphs.flatMap(inOrder)
}

/** The names of those that none of the others runs. */
export function outermost(graphs: GraphFile[]): string[] {
  const inner = new Set(graphs.flatMap(({ plan }) => (plan === undefined ? [] : usesOf(plan).graphs)))
  return graphs.map(({ name }) => name).filter((name) => !inner.has(name))
}

export function problemLines({ file, errors, warnings }: GraphResult): string[] {
  return [
    ...errors.map((problem) => describeProblem(problem, file)),
    ...warnings.map((problem) => describeProblem(problem, file, 'warning')),
  ]
}
