import type { GraphDiff, GraphSummary, SavedGraph } from '../../core/contract/graph.js'
import { describeRevision, whereKept } from '../../core/graphs/wording.js'
import { allPages } from '../../sdk/client.js'
import { connect } from '../connect.js'
import type { Invocation } from '../invocation.js'
import { collect, type PageFlags, showPage } from '../listing.js'
import { localTime, oneLine, table } from '../view/text.js'

const FILE_STATES = { live: '', overridden: ' (edited since)', conflict: ' (changed, and not live)' }

function fileCell({ file }: GraphSummary): string {
  return file === null
    ? ''
    : `${file.path ?? (file.via === 'typescript' ? 'TypeScript' : 'a file')}${FILE_STATES[file.state]}`
}

export async function graphs(
  invocation: Invocation,
  name: string | undefined,
  { archived, graphVersion }: { archived?: boolean; graphVersion?: string },
): Promise<void> {
  const client = connect(invocation)
  const { terminal } = invocation
  if (name !== undefined) {
    const graph = await client.getGraph(name, { version: graphVersion })
    if (graph.archived) terminal.note(`${name} is archived.`, 'yellow')
    if (graph.file && graph.file.state !== 'live')
      terminal.note(`${name} is ${whereKept(graph.file)}, which differs: belay diff ${name} live file`, 'yellow')
    return terminal.result(graph, graph.source.replaceAll('\r\n', '\n').trimEnd())
  }
  const data = await collect(allPages((after) => client.listGraphs({ after, archived })))
  const rows = data.map((graph) => {
    const { name, version, live, description } = graph
    return [name, version, localTime(live.at), live.by ?? '', fileCell(graph), oneLine(description, 80)]
  })
  const text = table([['NAME', 'VERSION', 'SAVED', 'BY', 'FILE', 'DESCRIPTION'], ...rows])
  const none = archived ? 'No graph is archived.' : 'There are no graphs. Save yours with belay push.'
  terminal.result({ data, next: null }, data.length === 0 ? none : text)
}

export async function versions(invocation: Invocation, name: string, { limit, after }: PageFlags): Promise<void> {
  const client = connect(invocation)
  const [{ live }, page] = await Promise.all([client.getGraph(name), client.listRevisions(name, { limit, after })])
  const describe = (revisions: typeof page.data): string => {
    const rows = revisions.map((each) => [
      `${each.revision}${each.revision === live.revision ? ' (live)' : ''}`,
      each.version,
      localTime(each.at),
      describeRevision(each),
    ])
    return table([['REVISION', 'VERSION', 'WHEN', 'WHAT'], ...rows])
  }
  showPage(invocation.terminal, page, describe, 'No revisions.')
}

function unified({ from, to, hunks }: GraphDiff): string {
  const body = hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ])
  return hunks.length === 0 ? 'The two texts are the same.' : [`--- ${from}`, `+++ ${to}`, ...body].join('\n')
}

export async function diff(invocation: Invocation, name: string, from: string, to: string | undefined): Promise<void> {
  const found = await connect(invocation).diffGraph(name, { from, to })
  invocation.terminal.result(found, unified(found))
}

export async function restore(invocation: Invocation, name: string, from: string): Promise<void> {
  const { terminal } = invocation
  const saved: SavedGraph = await connect(invocation).restoreGraph(name, from)
  for (const { message, remedy } of saved.warnings) terminal.note(remedy ? `${message} (${remedy})` : message, 'yellow')
  terminal.result(saved, `Version ${saved.version} of ${name} is live, as revision ${saved.revision}.`)
}

export async function archive(invocation: Invocation, name: string): Promise<void> {
  const graph = await connect(invocation).archiveGraph(name)
  invocation.terminal.result(graph, `${name} is archived. To bring it back: belay unarchive ${name}`)
}

export async function unarchive(invocation: Invocation, name: string): Promise<void> {
  const graph = await connect(invocation).unarchiveGraph(name)
  invocation.terminal.result(graph, `${name} is back, with version ${graph.version}.`)
}

export async function forgetFile(invocation: Invocation, name: string): Promise<void> {
  await connect(invocation).forgetGraphFile(name)
  invocation.terminal.result({ name }, `${name} is no longer kept in a file.`)
}
