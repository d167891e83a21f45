// Takes runs from the backlog into the table that they are found by.

import { hasEnded, type RunStatus } from '../../core/contract/run.js'
import type { Failure } from '../../core/errors/failure.js'
import { failureGroupOf } from '../../core/search/failure-group.js'
import { summariseInput } from '../../core/search/input-summary.js'
import { keyOfFacet, keysOfTerm, keysOfText } from '../../core/search/keys.js'
import { metadataLabelsOf, searchedTextOf } from '../../core/search/run-text.js'
import type { Json, JsonObject } from '../../core/values/json.js'
import { type Database, json, lockName, type Sql } from '../database.js'

const MOST_RUNS = 200
/** A batch ends with the run that passes this many bytes, as Postgres has compressed them. */
const MOST_BYTES = 1024 * 1024

const NAMED_FACETS = ['graph', 'version', 'thread', 'tenant', 'owner', 'purpose'] as const

type Source = Record<(typeof NAMED_FACETS)[number], string | null> & {
  id: string
  seq: number
  graph: string
  status: RunStatus
  input: Json
  output: Json
  metadata: JsonObject
  error: Failure | null
}

const NEXT_BATCH = `select seq, sum(bytes) over (order by seq desc) - bytes < $2 as fits from (
    select seq, coalesce((
      select pg_column_size(input) + pg_column_size(metadata) + coalesce(pg_column_size(output), 0)
      from runs where runs.seq = due.seq
    ), 0) as bytes
    from (select distinct seq from run_search_backlog order by seq desc limit $1) as due
  ) as sized`

// The lock keeps a run from being deleted before its row is stored, and holds up nothing else.
const SAVE = `insert into run_search (seq, submitted_at, error_code, failure_group, input_summary, labels, searched_text, keys)
  select seq, created_at, code, "group", summary, labels, text, keys
  from json_to_recordset($1) as entry (seq bigint, code text, "group" text, summary text, labels text[], text text, keys smallint[]),
    lateral (select created_at from runs where runs.seq = entry.seq for key share) as run
  on conflict (seq) do update set error_code = excluded.error_code, failure_group = excluded.failure_group,
    searched_text = excluded.searched_text, keys = excluded.keys`

/** A run is indexed again only when it ends or is retried, so all unfinished runs have the same. */
export function keyOfStatus(status: RunStatus): number {
  return keyOfFacet('ending', hasEnded(status) ? status : null)
}

function entryOf(run: Source): JsonObject {
  const { seq, input, output, metadata, error } = run
  const failure = error && [error.code, error.reason ?? null, error.node, error.message]
  const text = searchedTextOf([input, output, metadata, failure])
  const labels = metadataLabelsOf(metadata)
  const [code, group] = error === null ? [null, null] : [error.code, failureGroupOf(run.graph, error)]
  const keys = new Set([
    ...keysOfText(text),
    ...keysOfTerm(run.id),
    ...NAMED_FACETS.map((facet) => keyOfFacet(facet, run[facet])),
    ...labels.map((label) => keyOfFacet('metadata', label)),
    keyOfStatus(run.status),
    keyOfFacet('code', code),
    keyOfFacet('group', group),
  ])
  return { seq, code, group, summary: summariseInput(input), labels, text, keys: `{${[...keys].join()}}` }
}

export async function hasBacklog(sql: Sql): Promise<boolean> {
  return (await sql.rows('select from run_search_backlog order by seq desc limit 1', [])).length > 0
}

/** Indexes the newest runs of the backlog, and says whether that was all of it. */
export function indexBatch(database: Database): Promise<boolean> {
  return database.transaction(async (sql) => {
    // One API at a time, so that an older reading of a run never replaces a newer one.
    lockName(sql, 'belay run search')
    const due = await sql.rows<{ seq: number; fits: boolean }>(NEXT_BATCH, [MOST_RUNS, MOST_BYTES])
    const seqs = due.filter(({ fits }) => fits).map(({ seq }) => seq)
    // First, so that a change which the reading below misses stays in the backlog.
    sql.write('delete from run_search_backlog where seq = any($1)', [seqs])
    const runs = await sql.rows<Source>(
      `select id, seq, status, input, output, metadata, error, ${NAMED_FACETS.join()} from runs where seq = any($1) order by seq`,
      [seqs],
    )
    sql.write(SAVE, [json(runs.map(entryOf))])
    return seqs.length === due.length && due.length < MOST_RUNS
  })
}
