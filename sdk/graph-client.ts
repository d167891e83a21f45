import type { GraphDefinition } from '../core/compile/format.js'
import type { Graph, GraphDiff, GraphRevision, GraphSummary, SavedGraph } from '../core/contract/graph.js'
import type { Page } from '../core/contract/values.js'
import type { TypedGraph } from './graph/builder.js'
import { conditional, v1 } from './request-parts.js'
import type { GraphChangeOptions, PageQuery, SaveGraphOptions } from './requests.js'
import { type Call, type CallOptions, type ClientOptions, Transport } from './transport.js'

/** The part of `BelayClient` that keeps graphs. */
export class GraphClient {
  readonly url: string
  protected readonly http: Transport

  constructor(options: ClientOptions) {
    this.http = new Transport(options)
    this.url = this.http.url
  }

  protected get<Result>(path: string, query?: Call['query'], options?: CallOptions): Promise<Result> {
    return this.http.json({ path, query, signal: options?.signal })
  }

  protected post<Result>(path: string, json?: unknown, more?: Partial<Call>): Promise<Result> {
    return this.http.json({ ...more, method: 'POST', path, json })
  }

  /** `graph` is a file's text, in YAML or JSON, a definition or a graph(), without its subgraphs. */
  saveGraph(
    name: string,
    graph: string | GraphDefinition | TypedGraph,
    options: SaveGraphOptions = {},
  ): Promise<SavedGraph> {
    const isBuilt = typeof graph === 'object' && 'definition' in graph
    const { dryRun, force, path, via = isBuilt ? 'typescript' : undefined } = options
    const { headers, signal } = conditional(options)
    const content =
      typeof graph === 'string'
        ? { body: graph, headers: { ...headers, 'content-type': 'application/yaml' } }
        : { json: isBuilt ? graph.definition : graph, headers }
    return this.http.json({
      method: 'PUT',
      path: v1('graphs', name),
      query: { dryRun, force, path, via },
      signal,
      ...content,
    })
  }

  getGraph(name: string, query?: { version?: string }, options?: CallOptions): Promise<Graph> {
    return this.get(v1('graphs', name), query, options)
  }

  listGraphs(query?: PageQuery & { archived?: boolean }, options?: CallOptions): Promise<Page<GraphSummary>> {
    return this.get(v1('graphs'), query, options)
  }

  /** Who saved, restored or archived it. Newest first. */
  listRevisions(name: string, query?: PageQuery, options?: CallOptions): Promise<Page<GraphRevision>> {
    return this.get(v1('graphs', name, 'revisions'), query, options)
  }

  /** Each text is a revision's number, a version, `live` or `file`. `to` is by default the live one. */
  diffGraph(
    name: string,
    query: { from: string | number; to?: string | number },
    options?: CallOptions,
  ): Promise<GraphDiff> {
    return this.get(v1('graphs', name, 'diff'), query, options)
  }

  /** `from` is a revision's number, a version, or `file` for the text that its file had last. */
  restoreGraph(name: string, from: string | number, options?: GraphChangeOptions): Promise<SavedGraph> {
    return this.change(name, 'restore', { from: String(from) }, options)
  }

  /** It takes no new runs. Those that it has go on. */
  archiveGraph(name: string, options?: GraphChangeOptions): Promise<GraphSummary> {
    return this.change(name, 'archive', undefined, options)
  }

  unarchiveGraph(name: string, options?: GraphChangeOptions): Promise<GraphSummary> {
    return this.change(name, 'unarchive', undefined, options)
  }

  /** For a graph whose file has been deleted. */
  forgetGraphFile(name: string, options?: CallOptions): Promise<void> {
    return this.http.json({ method: 'DELETE', path: v1('graphs', name, 'file'), signal: options?.signal })
  }

  private change<Result>(name: string, verb: string, json: unknown, options: GraphChangeOptions = {}): Promise<Result> {
    return this.post(v1('graphs', name, verb), json, { ...conditional(options), query: { via: options.via } })
  }
}
