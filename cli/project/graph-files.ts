import { readdirSync, statSync } from 'node:fs'
import { basename, extname, join, relative, resolve } from 'node:path'
import { compileGraph } from '../../core/compile/compile.js'
import { describeProblem, graphNameOf, isGraphFile } from '../../core/compile/graph-file.js'
import type { Plan } from '../../core/compile/plan.js'
import type { Problem } from '../../core/compile/report.js'
import { readSource } from '../../core/compile/source.js'
import { usesOf } from '../../core/compile/uses.js'
import { messageOf } from '../../core/errors/thrown.js'
import { isJsonObject } from '../../core/values/json.js'
import { toJson } from '../../core/values/to-json.js'
import { decode, readBytes, unreadable } from '../input/text-file.js'

/** `plan` is there when the file is sound in itself, whatever tools and graphs it names. */
export type GraphFile = { file: string; name: string; source: string; plan?: Plan; errors: Problem[] }
export type GraphResult = { file: string; name: string; version: string | null; errors: Problem[]; warnings: Problem[] }

const MODULE = /\.[cm]?[jt]s$/

/** The absolute paths of a file, or of the YAML and JSON files under a folder. */
export function findGraphFiles(path: string, cwd: string): string[] {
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

async function sourceOf(file: string, cwd: string): Promise<string> {
  if (!MODULE.test(file)) return decode(await readBytes(file, cwd, 'It'), 'It')
  const { importConfig } = await import('../../config/import-config.js')
  const exported = await importConfig(resolve(cwd, file))
  if (isJsonObject(exported)) return JSON.stringify(toJson(exported), null, 2)
  throw new Error('It has to default-export a graph: export default defineGraph({ … })')
}

async function readGraphFile(absolute: string, cwd: string): Promise<GraphFile> {
  const file = absolute.startsWith(`${cwd}/`) ? relative(cwd, absolute) : absolute
  const stem = basename(file, extname(file))
  let source: string
  try {
    source = await sourceOf(file, cwd)
  } catch (error) {
    return { file, name: stem, source: '', errors: [{ path: '', message: messageOf(error) }] }
  }
  const read = readSource(source)
  if ('errors' in read) return { file, name: stem, source, errors: read.errors }
  const name = graphNameOf(read, stem)
  const compiled = compileGraph(source, { name, checksTypes: false })
  return { file, name, source, errors: [], ...(compiled.ok && { plan: compiled.plan }) }
}

/** Each graph comes after those that it runs. A second file with the same name gets an error. */
export async function readGraphFiles(files: string[], cwd: string): Promise<GraphFile[]> {
  const graphs: GraphFile[] = []
  const byName = new Map<string, GraphFile>()
  for (const file of new Set(files)) {
    const graph = await readGraphFile(file, cwd)
    const first = byName.get(graph.name)
    if (first === undefined) byName.set(graph.name, graph)
    else
      graph.errors.push({ path: 'name', message: `${first.file} is named "${graph.name}" too`, remedy: 'rename one' })
    graphs.push(graph)
  }
  const seen = new Set<GraphFile>()
  const withSubgraphs = (graph: GraphFile | undefined): GraphFile[] => {
    if (graph === undefined || seen.has(graph)) return []
    seen.add(graph)
    const used = graph.plan === undefined ? [] : usesOf(graph.plan).graphs
    return [...used.flatMap((name) => withSubgraphs(byName.get(name))), graph]
  }
  return graphs.flatMap(withSubgraphs)
}

export function problemLines({ file, errors, warnings }: GraphResult): string[] {
  // A module's graph is checked as JSON, whose lines are not the file's.
  const placed = (problem: Problem): Problem => (MODULE.test(file) ? { ...problem, line: undefined } : problem)
  return [
    ...errors.map((problem) => describeProblem(placed(problem), file)),
    ...warnings.map((problem) => describeProblem(placed(problem), file, 'warning')),
  ]
}
