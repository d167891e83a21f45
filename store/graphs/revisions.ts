// What has been done to each graph, and where that has left it.

import type { GraphRevision } from '../../core/contract/graph.js'
import type { Page } from '../../core/contract/values.js'
import type { KeptFile, Standing } from '../../core/graphs/files.js'
import { json, lockName, type Sql, type Transaction } from '../database.js'
import { paginate } from '../paging.js'

type RevisionRow = Omit<GraphRevision, 'at'> & { at: Date }
type StandingRow = RevisionRow & Omit<Standing, 'live' | 'revision'> & { head: number }

const REVISION = 'made.revision, action, made.version, via, made_by as "by", made_at as at'

function revisionOf({ revision, action, version, via, by, at }: RevisionRow): GraphRevision {
  return { revision, action, version, via, by, at: at.toISOString() }
}

/** One change at a time for all graphs, as two at once could make graphs that run each other. */
export function lockGraphs(sql: Transaction): void {
  lockName(sql, 'belay graphs')
}

/** By name. Without `names`, of all graphs. */
export async function listStandings(
  sql: Sql,
  filter: { names?: string[]; archived?: boolean; after?: string; limit?: number },
): Promise<Standing[]> {
  const rows = await sql.rows<StandingRow>(
    `select graphs.name, graphs.revision as head, archived, file, loaded, source, ${REVISION}
     from graphs join graph_revisions as made on made.name = graphs.name and made.revision = live_revision
     where graphs.name > $1 and ($2::text[] is null or graphs.name = any($2)) and archived = coalesce($3, archived)
     order by graphs.name limit $4`,
    [filter.after ?? '', filter.names, filter.archived, filter.limit],
  )
  return rows.map((row) => {
    const { name, head, archived, source, file, loaded } = row
    return { name, revision: head, archived, live: revisionOf(row), source, file, loaded }
  })
}

export async function findStanding(sql: Sql, name: string): Promise<Standing | undefined> {
  return (await listStandings(sql, { names: [name] }))[0]
}

/** Its version has to be stored. */
export function addRevision(sql: Transaction, name: string, source: string, made: Omit<GraphRevision, 'at'>): void {
  const { revision, action, version, via, by } = made
  sql.write(
    'insert into graph_revisions (name, revision, action, version, source, via, made_by) values ($1, $2, $3, $4, $5, $6, $7)',
    [name, revision, action, version, json(source), via, by],
  )
  if (action === 'archived' || action === 'unarchived') {
    sql.write('update graphs set revision = $2, archived = $3 where name = $1', [name, revision, action === 'archived'])
    return
  }
  sql.write(
    `insert into graphs (name, version, revision, live_revision) values ($1, $2, $3, $3)
     on conflict (name) do update set version = $2, revision = $3, live_revision = $3, updated_at = now()`,
    [name, version, revision],
  )
}

export function setFile(sql: Transaction, name: string, file: KeptFile | null): void {
  sql.write('update graphs set file = $2 where name = $1', [name, file && json(file)])
}

/** Newest first. */
export async function listRevisions(
  sql: Sql,
  name: string,
  { after, limit }: { after?: number; limit: number },
): Promise<Page<GraphRevision>> {
  const found = await sql.rows<RevisionRow>(
    `select ${REVISION} from graph_revisions as made
     where name = $1 and ($2::bigint is null or revision < $2) order by revision desc limit $3`,
    [name, after, limit + 1],
  )
  const { rows, next } = paginate(found, limit, (row) => row.revision)
  return { data: rows.map(revisionOf), next }
}

type RevisionText = { version: string; source: string }

/** `wanted` is a revision's number, or a version, whose latest text is given. */
export async function findText(sql: Sql, name: string, wanted: string): Promise<RevisionText | undefined> {
  const [text] = await sql.rows<RevisionText>(
    `select version, source from graph_revisions where name = $1 and $2 in (revision::text, version)
     order by revision desc limit 1`,
    [name, wanted],
  )
  return text
}
