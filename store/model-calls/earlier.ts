// What has been stored before a call, which its request is then stored against.

import type { ModelCallPurpose } from '../../core/contract/model-call.js'
import { type Difference, type PartId, partsOf } from '../../core/requests/difference.js'
import type { RunTransaction } from '../run-transaction.js'

export type Try = { id: string; node: string; nodeKey: string; purpose: ModelCallPurpose; model: string }

export type Earlier = {
  /** The node's call before. */
  previous: string | null
  /** The last request to the same model, since a fallback's may have another form. */
  base?: { id: string; runId: string }
  /** The base's messages. One is undefined if it has been deleted. */
  parts: (PartId | undefined)[]
  /** By their ids, the runs of the transcript's lines that come from earlier in the thread. */
  authors: Map<string, string>
}

const latest = (condition: string): string => `select id, run_id from searched, lateral (
    select id, run_id from model_calls where run_id = searched.run and node_key = $2 and purpose = $3
      and kept is not null and ${condition} order by seq desc limit 1
  ) as found order by run_id = $1 desc limit 1`

/** The differences that make up the base. A run's first turn looks in the run that its transcript goes on from. */
const CHAIN = `with recursive lines as (
    select parent, run_id from transcripts where id = $5 and not exists (
      select from model_calls where run_id = $1 and node_key = $2 and purpose = $3 and model = $4 and kept is not null
    )
    union all
    select earlier.parent, earlier.run_id from lines,
      lateral (select parent, run_id from transcripts where id = lines.parent offset 0) as earlier where lines.run_id = $1
  ), searched as (select run_id as run from lines union select $1),
  previous as (${latest('true')}), alike as (${latest('model = $4')}),
  chain as (
    select id, run_id, base, kept, parts, true as "isBase" from model_calls
    where id = coalesce((select id from alike), (select id from previous))
    union all
    select earlier.*, false from chain,
      lateral (select id, run_id, base, kept, parts from model_calls where id = chain.base offset 0) as earlier where chain.kept > 0
  ) select id, run_id as "runId", base, kept, parts, "isBase", (select id from previous) as previous, array(
    select name from unnest(parts) as name where chain.run_id <> $1 and not exists (select from request_parts where id = name offset 0)
  ) as deleted from chain`

const AUTHORS = 'select id, run_id as "runId" from transcripts where id = any($1) and origin <> $2'

type Link = Difference & { id: string; runId: string; isBase: boolean; previous: string; deleted: PartId[] }

/** The request is made of the transcript's `lines`, and `parent` is the last of them that is stored. */
export async function readEarlier(
  { sql, run }: RunTransaction,
  call: Try,
  { lines, parent }: { lines: { id: string }[]; parent: string | null },
): Promise<Earlier> {
  // A reflection is a turn with a question at its end.
  const purpose = call.purpose === 'reflection' ? 'turn' : call.purpose
  const [chain, authors] = await Promise.all([
    sql.rows<Link>(CHAIN, [run.id, call.nodeKey, purpose, call.model, parent]),
    run.thread === null
      ? []
      : sql.rows<{ id: string; runId: string }>(AUTHORS, [lines.map(({ id }) => id), run.origin]),
  ])
  const base = chain.find(({ isBase }) => isBase)
  const deleted = new Set(chain.flatMap((link) => link.deleted))
  const parts = partsOf(base?.id ?? null, new Map(chain.map((link) => [link.id, link])))
  return {
    previous: base?.previous ?? null,
    base,
    parts: parts.map((id) => (id && deleted.has(id) ? undefined : id)),
    authors: new Map(authors.map(({ id, runId }) => [id, runId])),
  }
}
