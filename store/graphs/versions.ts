import type { Plan } from '../../core/compile/plan.js'
import type { Problem } from '../../core/compile/report.js'
import type { JsonObject } from '../../core/values/json.js'
import { json, type Sql, type Transaction } from '../database.js'

export type GraphVersion = {
  name: string
  version: string
  definition: JsonObject
  source: string
  plan: Plan
  warnings: Problem[]
}
export type StoredGraph = GraphVersion & { createdAt: Date }

const COLUMNS = 'name, version, definition, source, plan, warnings, created_at as "createdAt"'

export function saveVersion(sql: Transaction, graph: GraphVersion): void {
  const { name, version } = graph
  sql.write(
    `insert into graph_versions (name, version, definition, source, plan, warnings) values ($1, $2, $3, $4, $5, $6)
     on conflict (name, version) do update set source = excluded.source, warnings = excluded.warnings`,
    [name, version, json(graph.definition), json(graph.source), json(graph.plan), json(graph.warnings)],
  )
}

/** The live version, unless one is named. */
export async function findGraph(sql: Sql, name: string, version?: string): Promise<StoredGraph | undefined> {
  const [graph] = await sql.rows<StoredGraph>(
    `select ${COLUMNS} from graph_versions where name = $1 and version = coalesce($2, (select version from graphs where name = $1))`,
    [name, version ?? null],
  )
  return graph
}

export function findVersions(sql: Sql, wanted: { name: string; version: string }[]): Promise<StoredGraph[]> {
  return sql.rows(
    `select ${COLUMNS} from graph_versions join unnest($1::text[], $2::text[]) as wanted (name, version) using (name, version)`,
    [wanted.map(({ name }) => name), wanted.map(({ version }) => version)],
  )
}

/** The live version of each graph, by name. */
export function listGraphs(sql: Sql): Promise<(StoredGraph & { archived: boolean })[]> {
  return sql.rows(`select ${COLUMNS}, archived from graphs join graph_versions using (name, version) order by name`, [])
}

export function listVersions(sql: Sql, name: string): Promise<{ version: string; createdAt: Date }[]> {
  return sql.rows(
    'select version, created_at as "createdAt" from graph_versions where name = $1 order by created_at desc limit 1000',
    [name],
  )
}
