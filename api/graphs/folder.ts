// Takes the config's graphs in, without undoing what people have done on the server.

import { readdir, readFile } from 'node:fs/promises'
import { basename, dirname, extname, join, relative } from 'node:path'
import { describeProblem, graphNameOf, isGraphFile, labelOf, textOf } from '../../core/compile/graph-file.js'
import { readSource } from '../../core/compile/source.js'
import type { GraphSource } from '../../core/contract/built-graph.js'
import { type Standing, sameText, undoesEdit } from '../../core/graphs/files.js'
import { describeRevision } from '../../core/graphs/wording.js'
import { digest } from '../../core/values/digest.js'
import type { Database, Transaction } from '../../store/database.js'
import { listHolders, noteLoaded } from '../../store/graphs/loaders.js'
import { findText, setFile } from '../../store/graphs/revisions.js'
import { decodeText } from '../http/bodies.js'
import { invalid, Problem } from '../http/problems.js'
import { compileVersion, goLive, lockedStanding } from './changes.js'

export type FileProblem = { file: string; problem: Problem }

/** `file` is for the log. `path` is for everyone else, and starts at the folder. */
export type ConfigGraph = {
  file: string
  name: string
  source: string
  digest: string
  via: 'folder' | 'typescript'
  path?: string
}

/** `waiting` is for an API that runs with a later text. */
export type Loading = { graph: ConfigGraph } & (
  | { status: 'live' | 'waiting' }
  | { status: 'left'; reason: string }
  | { status: 'failed'; problem: Problem }
)

function problemIn(error: unknown): Problem {
  if (error instanceof Problem && error.status < 500) return error
  throw error
}

async function filesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder, { recursive: true })
  return names
    .filter((name) => isGraphFile(basename(name)))
    .sort()
    .map((name) => join(folder, name))
}

export async function readGraphs(sources: GraphSource[]): Promise<{ graphs: ConfigGraph[]; problems: FileProblem[] }> {
  const graphs: ConfigGraph[] = []
  const problems: FileProblem[] = []
  const add = async (
    file: string,
    read: () => Promise<string>,
    place: Pick<ConfigGraph, 'via' | 'path'>,
  ): Promise<void> => {
    try {
      const source = await read()
      const name = graphNameOf(readSource(source), basename(file, extname(file)))
      const first = graphs.find((graph) => graph.name === name)
      if (first !== undefined)
        throw invalid('invalid_graph', [
          { path: 'name', message: `${first.file} is named "${name}" too`, remedy: 'rename one' },
        ])
      graphs.push({ file, name, source, digest: digest(name, source), ...place })
    } catch (error) {
      problems.push({ file, problem: problemIn(error) })
    }
  }
  for (const source of sources) {
    if (typeof source !== 'string') await add(labelOf(source), async () => textOf(source), { via: 'typescript' })
    else
      for (const file of await filesIn(source))
        await add(file, async () => decodeText(await readFile(file)), {
          via: 'folder',
          path: relative(dirname(source), file),
        })
  }
  return { graphs, problems }
}

function whyLeft({ name, archived, live }: Standing): string {
  return archived ? `${name} is archived` : `${name} was ${describeRevision(live)} at ${live.at}, and that stays live`
}

/** The release before this one did not record who saved. A file that was replaced then was replaced by someone. */
async function wasReplaced(sql: Transaction, { name, live, file }: Standing, version: string): Promise<boolean> {
  const isUnknown = live.via === null && file === null
  return isUnknown && version !== live.version && (await findText(sql, name, version)) !== undefined
}

/** An earlier text is an old API's, which must not undo a deploy. Once the later APIs are gone, it is a rollback. */
async function isBehind(sql: Transaction, loaded: string[], text: string, loader?: string): Promise<boolean> {
  const latest = loaded.at(-1)
  if (latest === undefined || latest === text) return false
  return (await listHolders(sql, latest, loader)).some(({ isLater }) => isLater || loaded.includes(text))
}

async function load(sql: Transaction, graph: ConfigGraph, loader?: string): Promise<Loading> {
  const { name, source, via, path } = graph
  const standing = await lockedStanding(sql, name)
  const loaded = standing?.loaded ?? []
  const isUnchanged = standing !== undefined && loaded.at(-1) === graph.digest
  if (isUnchanged && (standing.archived || !sameText(source, standing.source)))
    return { graph, status: 'left', reason: `${whyLeft(standing)}. See belay versions ${name}` }
  if (await isBehind(sql, loaded, graph.digest, loader)) return { graph, status: 'waiting' }

  const compiled = await compileVersion(sql, name, source)
  const isRefused =
    standing !== undefined &&
    (standing.archived ||
      undoesEdit(standing, { ...compiled, via }) ||
      (await wasReplaced(sql, standing, compiled.version)))
  if (isRefused) setFile(sql, name, { via, path: path ?? null, source, refused: true })
  else goLive(sql, standing, compiled, { by: null, via, path })
  noteLoaded(sql, name, loaded, graph.digest)
  if (!isRefused) return { graph, status: 'live' }
  return { graph, status: 'left', reason: `It has changed, but ${whyLeft(standing)}. See belay diff ${name} live file` }
}

/** A graph that runs another fails until that one is saved, so the failures are tried again while any succeeds. */
export async function loadGraphs(database: Database, graphs: ConfigGraph[], loader?: string): Promise<Loading[]> {
  const loadings: Loading[] = []
  for (const graph of graphs) {
    const failed = (error: unknown): Loading => ({ graph, status: 'failed', problem: problemIn(error) })
    loadings.push(await database.transaction((sql) => load(sql, graph, loader)).catch(failed))
  }
  const again = loadings.filter(({ status }) => status === 'failed').map(({ graph }) => graph)
  if (again.length === 0 || again.length === graphs.length) return loadings
  return [...loadings.filter(({ status }) => status !== 'failed'), ...(await loadGraphs(database, again, loader))]
}

/** Saves the config's graphs once, and gives those that failed. */
export async function saveGraphs(database: Database, sources: GraphSource[]): Promise<FileProblem[]> {
  const { graphs, problems } = await readGraphs(sources)
  const failed = (await loadGraphs(database, graphs)).filter((loading) => loading.status === 'failed')
  return [...failed.map(({ graph, problem }) => ({ file: graph.file, problem })), ...problems]
}

export function describeFileProblem({ file, problem }: FileProblem): string {
  const lines = (problem.more.errors ?? []).map((each) => describeProblem(each, file))
  return lines.join('\n') || `${file}: ${problem.message}`
}
