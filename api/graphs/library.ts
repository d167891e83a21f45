import { LoadingCache } from '../../core/collections/caches.js'
import { type Compiled, compileGraph } from '../../core/compile/compile.js'
import { link } from '../../core/compile/link.js'
import type { Plan, ServedOn } from '../../core/compile/plan.js'
import { suggest } from '../../core/compile/suggest.js'
import type { Catalogue } from '../../core/contract/tool.js'
import { type Program, planOf } from '../../core/engine/program.js'
import { type Teachable, teach } from '../../core/lessons/teaching.js'
import { coversGraph, type Scope } from '../../core/people/scope.js'
import type { Database, Sql } from '../../store/database.js'
import { findText } from '../../store/graphs/revisions.js'
import { findGraph, type GraphVersion, listGraphs, type StoredGraph } from '../../store/graphs/versions.js'
import { readCatalogue, readLibraryVersion } from '../../store/installation.js'
import { findLessons } from '../../store/lessons/lessons.js'
import { readProgram, saveProgram } from '../../store/programs.js'
import { invalid, notFound, Problem } from '../http/problems.js'

export type PinnedGraph = { id: string; program: Program; plan: Plan; version: string }
/** `graphs` has the live version of each graph that is not archived. */
type LiveGraphs = { catalogue: Catalogue; graphs: Map<string, GraphVersion>; archived: Set<string> }

/** The saved graphs, and the programs that runs pin. */
export class Library {
  private readonly live = new LoadingCache<LiveGraphs>(1)
  private readonly links = new LoadingCache<PinnedGraph>(200)
  private readonly programs = new LoadingCache<Program>(200)

  constructor(private readonly database: Database) {}

  /** Refuses a graph with errors. */
  async compile(name: string | undefined, source: string): Promise<Compiled & { ok: true }> {
    return compileOn(await this.liveAt(await this.revision()), name, source)
  }

  async requireUnarchived(name: string): Promise<void> {
    if ((await this.liveAt(await this.revision())).archived.has(name)) throw archivedProblem(name)
  }

  async find(name: string, version?: string): Promise<StoredGraph> {
    const graph = await findGraph(this.database, name, version)
    if (graph === undefined) throw notFound('graph', version === undefined ? name : `${name}@${version}`)
    return graph
  }

  /** The graphs in this scope whose live version is offered on a route, by name. */
  async served(route: ServedOn, scope: Scope): Promise<GraphVersion[]> {
    const { graphs } = await this.liveAt(await this.revision())
    return [...graphs.values()].filter(({ name, plan }) => plan.serve?.includes(route) && coversGraph(scope, name))
  }

  /** What a run of this graph would pin now, with the operator's accepted lessons and those of its tenant. */
  async pin(name: string, version: string | undefined, { tenant }: Scope): Promise<PinnedGraph> {
    const [base, lessons] = await Promise.all([
      this.untaught(name, version),
      findLessons(this.database, { graph: name, status: 'accepted', tenants: [null, tenant ?? null] }),
    ])
    return this.taught(base, lessons)
  }

  private async taught(base: PinnedGraph, lessons: Teachable[]): Promise<PinnedGraph> {
    if (lessons.length === 0) return base
    return this.links.get(JSON.stringify([base.id, lessons]), async () => {
      const program = teach(base.program, lessons)
      return { ...base, id: await saveProgram(this.database, program), program, plan: planOf(program, program.root) }
    })
  }

  /** The graph as it was written. `field` is where the request has `version`, for the error. */
  async untaught(name: string, version?: string, field = 'version'): Promise<PinnedGraph> {
    const revision = await this.revision()
    return this.links.get(JSON.stringify([revision, name, version]), async () => {
      const { catalogue, graphs, archived } = await this.liveAt(revision)
      if (archived.has(name)) throw archivedProblem(name)
      if (!graphs.has(name)) {
        const remedy = suggest(name, [...graphs.keys()], 'upload it with PUT /v1/graphs/{name}')
        throw invalid('unknown_graph', [{ path: 'graph', message: `There is no graph "${name}"`, remedy }])
      }
      const root = version === undefined ? graphs.get(name) : await findGraph(this.database, name, version)
      if (root === undefined) throw await this.unknownVersion(name, version ?? '', field)
      const linked = link(root, graphs, catalogue)
      if ('errors' in linked) throw invalid('invalid_graph', linked.errors)
      return {
        id: await saveProgram(this.database, linked.program),
        program: linked.program,
        plan: root.plan,
        version: root.version,
      }
    })
  }

  /** A revision's number is listed beside its version, and is easily taken for it. */
  private async unknownVersion(name: string, wanted: string, path: string): Promise<Problem> {
    const revision = await findText(this.database, name, wanted)
    const remedy = revision
      ? `that is a revision: give its version, ${revision.version}`
      : `give a whole version, as belay versions ${name} lists them`
    return invalid('unknown_graph', [{ path, message: `${name} has no version "${wanted}"`, remedy }])
  }

  /** What an upload would be checked against now. */
  async current(): Promise<LiveGraphs> {
    return this.liveAt(await this.revision())
  }

  /** What a run has pinned. */
  async pinned(id: string): Promise<PinnedGraph> {
    const program = await this.programs.get(id, () => readProgram(this.database, id))
    return { id, program, plan: planOf(program, program.root), version: program.versions[program.root] ?? '' }
  }

  private async revision(): Promise<string> {
    return JSON.stringify(await readLibraryVersion(this.database))
  }

  private liveAt(revision: string): Promise<LiveGraphs> {
    return this.live.get(revision, () => readLiveGraphs(this.database))
  }
}

export function archivedProblem(name: string): Problem {
  return new Problem(409, 'graph_archived', `The graph ${name} is archived. An admin can bring it back.`)
}

export function compileOn(
  { catalogue, graphs }: LiveGraphs,
  name: string | undefined,
  source: string,
): Compiled & { ok: true } {
  const compiled = compileGraph(source, {
    name,
    catalogue,
    graphs: (other) => graphs.get(other)?.plan,
    graphNames: [...graphs.keys()],
  })
  if (!compiled.ok) throw invalid('invalid_graph', compiled.errors, compiled.warnings)
  return compiled
}

export async function readLiveGraphs(sql: Sql): Promise<LiveGraphs> {
  const [catalogue, graphs] = await Promise.all([readCatalogue(sql), listGraphs(sql)])
  if (catalogue === undefined)
    throw new Problem(
      503,
      'no_worker',
      'No worker has published its tools and models yet. Start one with npm run worker.',
    )
  return {
    catalogue,
    graphs: new Map(graphs.filter(({ archived }) => !archived).map((graph) => [graph.name, graph])),
    archived: new Set(graphs.filter(({ archived }) => archived).map(({ name }) => name)),
  }
}
