// Saves, restores and archives graphs. Each change is checked against where the graph stands, under one lock.

import { link } from '../../core/compile/link.js'
import type { Plan } from '../../core/compile/plan.js'
import type { Problem as Detail } from '../../core/compile/report.js'
import { usesOf } from '../../core/compile/uses.js'
import type { SavedGraph, Via } from '../../core/contract/graph.js'
import { isFileVia, type Standing, sameText, undoesEdit } from '../../core/graphs/files.js'
import { describeRevision, whereKept } from '../../core/graphs/wording.js'
import type { Sql, Transaction } from '../../store/database.js'
import { addRevision, findStanding, findText, lockGraphs, setFile } from '../../store/graphs/revisions.js'
import { findGraph, type GraphVersion, listGraphs, saveVersion } from '../../store/graphs/versions.js'
import { listActiveSchedules } from '../../store/schedules.js'
import type { ApiContext } from '../context.js'
import { type Conditions, isMet } from '../http/conditions.js'
import { invalid, notFound, Problem } from '../http/problems.js'
import { archivedProblem, compileOn, readLiveGraphs } from './library.js'
import { requireStanding } from './summaries.js'

/** `by` is null for the config. `path` is that of the file which the text comes from. */
type Author = { by: string | null; via: Via; path?: string }
type Change = Author & { conditions: Conditions }

const MOST_USERS_NAMED = 20

export async function lockedStanding(sql: Transaction, name: string): Promise<Standing | undefined> {
  lockGraphs(sql)
  return findStanding(sql, name)
}

async function lockedGraph(sql: Transaction, name: string): Promise<Standing> {
  lockGraphs(sql)
  return requireStanding(sql, name)
}

function requireUnchanged(name: string, standing: Standing | undefined, conditions: Conditions): void {
  if (isMet(conditions, standing?.revision)) return
  if (standing === undefined) throw new Problem(412, 'graph_changed', `There is no graph named ${name}.`)
  if (conditions['if-match'] === undefined)
    throw new Problem(
      412,
      'graph_exists',
      `There is already a graph named ${name}. Choose another name, or edit that one.`,
    )
  const { revision, live } = standing
  const detail = `${name} has changed since you read it. It is at revision ${revision}, and was last ${describeRevision(live)}.`
  throw new Problem(412, 'graph_changed', detail)
}

function editedProblem({ name, live }: Standing): Problem {
  const detail = `${name} was ${describeRevision(live)} at ${live.at}, and this file would undo that.`
  return new Problem(409, 'graph_edited', `${detail} Copy the change into the file, or save it with force.`)
}

function fileWarnings(standing: Standing | undefined, source: string, { via }: Author): Detail[] {
  const file = standing?.file
  if (!file || isFileVia(via) || sameText(file.source, source)) return []
  const message = `${standing.name} is ${whereKept(file)}, which now differs from the live text`
  return [{ path: '', message, remedy: 'make the same change there' }]
}

function rememberingAgents({ nodes }: Plan): string[] {
  return nodes.filter((node) => node.type === 'agent' && node.memory === 'thread').map(({ id }) => id)
}

/** A thread's memory goes by the node's id, so a rename loses it. */
async function memoryWarnings(sql: Sql, { name, plan }: GraphVersion): Promise<Detail[]> {
  const live = await findGraph(sql, name)
  return (live === undefined ? [] : rememberingAgents(live.plan))
    .filter((id) => !plan.nodes.some((node) => node.id === id))
    .map((id) => ({
      path: 'nodes',
      message: `"${id}" remembered its threads, and is gone. Under another name it has no memory of them, and its rules count afresh`,
      remedy: 'if you renamed it, give it its old name again',
    }))
}

/** Makes a text live. One that is live already makes no revision, so a request may be sent twice. */
export function goLive(
  sql: Transaction,
  standing: Standing | undefined,
  graph: GraphVersion,
  author: Author,
  action: 'saved' | 'restored' = 'saved',
): SavedGraph {
  const { name, version, source, warnings } = graph
  const { by, via, path = null } = author
  const isLive = standing?.source === source && standing.live.version === version
  const revision = (standing?.revision ?? 0) + (isLive ? 0 : 1)
  saveVersion(sql, graph)
  if (!isLive) addRevision(sql, name, source, { revision, action, version, via, by })
  if (isFileVia(via)) setFile(sql, name, { via, path, source, refused: false })
  else if (standing?.file && sameText(standing.file.source, source))
    setFile(sql, name, { ...standing.file, refused: false })
  return { name, version, revision, warnings: [...warnings, ...fileWarnings(standing, source, author)] }
}

/** It does not use the library's cache, whose load may be waiting for a connection that itself waits for this lock. */
export async function compileVersion(sql: Transaction, name: string, source: string): Promise<GraphVersion> {
  const { plan, version, warnings, definition } = compileOn(await readLiveGraphs(sql), name, source)
  return { name, version, definition, source, plan, warnings }
}

export function saveGraph(
  { database }: ApiContext,
  name: string,
  source: string,
  { conditions, force, dryRun, ...author }: Change & { force: boolean; dryRun: boolean },
): Promise<SavedGraph> {
  return database.transaction(async (sql) => {
    const standing = await lockedStanding(sql, name)
    if (standing?.archived) throw archivedProblem(name)
    if (standing?.source !== source) requireUnchanged(name, standing, conditions)
    const graph = await compileVersion(sql, name, source)
    const isGuarded = standing !== undefined && isFileVia(author.via) && !force
    if (isGuarded && undoesEdit(standing, { ...graph, via: author.via })) throw editedProblem(standing)
    const warnings = [
      ...graph.warnings,
      ...(await memoryWarnings(sql, graph)),
      ...fileWarnings(standing, source, author),
    ]
    if (!dryRun) return { ...goLive(sql, standing, graph, author), warnings }
    return { name, version: graph.version, revision: standing?.revision ?? 0, warnings }
  })
}

/** `wanted` is a revision's number, a version, `live` or `file`. Only a file's text has no version. */
export async function requireText(
  sql: Sql,
  { name, source, live, file }: Standing,
  wanted: string,
): Promise<{ source: string; version?: string }> {
  if (wanted === 'live') return { source, version: live.version }
  const text = wanted === 'file' ? file : await findText(sql, name, wanted)
  if (!text)
    throw notFound(wanted === 'file' ? 'file for the graph' : 'version', wanted === 'file' ? name : `${name}@${wanted}`)
  return text
}

/** An earlier version comes back as it was compiled then, and has to pass what a run of it would. */
export function restoreGraph(
  { database }: ApiContext,
  name: string,
  wanted: string,
  change: Change,
): Promise<SavedGraph> {
  return database.transaction(async (sql) => {
    const standing = await lockedGraph(sql, name)
    if (standing.archived) throw archivedProblem(name)
    const { source, version } = await requireText(sql, standing, wanted)
    if (standing.source !== source) requireUnchanged(name, standing, change.conditions)
    const stored = version === undefined ? undefined : await findGraph(sql, name, version)
    if (stored === undefined) return goLive(sql, standing, await compileVersion(sql, name, source), change, 'restored')
    const { graphs, catalogue } = await readLiveGraphs(sql)
    const linked = link(stored, graphs, catalogue)
    if ('errors' in linked) throw invalid('invalid_graph', linked.errors)
    return goLive(sql, standing, { ...stored, source }, change, 'restored')
  })
}

/** What would start to fail, with nobody there to be told. */
async function requireUnused(sql: Transaction, { config }: ApiContext, name: string): Promise<void> {
  const parents = (await listGraphs(sql)).filter((other) => !other.archived && usesOf(other.plan).graphs.includes(name))
  const triggers = Object.entries(config.triggers).filter(([, { graph }]) => graph === name)
  const errors = [
    ...parents.map((parent) => ({ message: `The graph ${parent.name} runs it`, remedy: 'change or archive that' })),
    ...(await listActiveSchedules(sql, name)).map((schedule) => ({
      message: `The schedule ${schedule} starts it`,
      remedy: 'pause or delete that',
    })),
    ...triggers.map(([trigger]) => ({
      message: `The trigger ${trigger} starts it`,
      remedy: 'take that out of the config',
    })),
  ]
    .slice(0, MOST_USERS_NAMED)
    .map((user) => ({ path: '', ...user }))
  const users = errors.map(({ message }) => `${message}.`).join(' ')
  if (errors.length > 0) throw new Problem(409, 'graph_in_use', `${name} is in use. ${users}`, { errors })
}

async function requireSubgraphs(sql: Transaction, name: string): Promise<void> {
  const graphs = await listGraphs(sql)
  const used = graphs.filter((graph) => graph.name === name).flatMap(({ plan }) => usesOf(plan).graphs)
  const missing = graphs.filter((graph) => graph.archived && used.includes(graph.name)).map((graph) => graph.name)
  if (missing.length > 0)
    throw new Problem(409, 'graph_archived', `${name} runs archived graphs. First bring back ${missing.join(', ')}.`)
}

export function setArchived(context: ApiContext, name: string, archived: boolean, change: Change): Promise<void> {
  return context.database.transaction(async (sql) => {
    const standing = await lockedGraph(sql, name)
    if (standing.archived === archived) return
    requireUnchanged(name, standing, change.conditions)
    await (archived ? requireUnused(sql, context, name) : requireSubgraphs(sql, name))
    const { revision, source, live } = standing
    const action = archived ? 'archived' : 'unarchived'
    addRevision(sql, name, source, {
      revision: revision + 1,
      action,
      version: live.version,
      via: change.via,
      by: change.by,
    })
  })
}

export function forgetFile({ database }: ApiContext, name: string): Promise<void> {
  return database.transaction(async (sql) => setFile(sql, (await lockedGraph(sql, name)).name, null))
}
