// The calls whose results a model had seen: those in its transcript, back to the start of its thread.

import type { ToolCall } from '../../core/loop/message.js'
import type { PastCall } from '../../core/rules/ruling.js'
import type { JsonObject } from '../../core/values/json.js'
import type { Sql } from '../database.js'
import { type Line, resultValue } from '../transcripts.js'
import { Values, withValues } from '../values.js'
import { frozen, keptCalls, sizeOf } from './kept.js'

const FIRST_PAGE = 4

/** `proposed` are the calls of the newest reply, which have no results yet. */
export type Seen = { calls: PastCall[]; proposed: ToolCall[]; size: number }

const NOTHING: Seen = { calls: [], proposed: [], size: 0 }
const byHead = keptCalls<Seen>()

const ANCESTORS = `with recursive chain as (
    select id, parent, 1 as depth from transcripts where id = $1
    union all
    select earlier.id, earlier.parent, depth + 1 from chain,
      lateral (select id, parent from transcripts where id = chain.parent offset 0) as earlier where depth < $2
  ) select id, parent from chain order by depth`

// `offset 0` keeps these a lookup per line.
const LINES = `select id, entry, result.origin, value, round(extract(epoch from coalesce(effect.at, created_at)) * 1000) as at,
    effect.args, reply
  from unnest($1::text[]) with ordinality as wanted (wanted_id, place)
  join lateral (select id, entry, result_key from transcripts where id = wanted_id offset 0) as line on true
  left join lateral (select origin, value, reply, created_at from journal where key = result_key offset 0) as result on true
  left join lateral (select args, at from effects where key = result_key offset 0) as effect on true
  order by place`

type Row = Line & {
  origin: string | null
  at: number | null
  args: JsonObject | null
  reply: { ranWith?: JsonObject } | null
}

/** Goes back from `head` to a line that is known already. Gives the ids after that one, oldest first. */
async function linesToRead(sql: Sql, head: string): Promise<{ ids: string[]; known?: string }> {
  const ids: string[] = []
  for (let from: string | null = head, page = FIRST_PAGE; from !== null; page *= 2) {
    const lines: { id: string; parent: string | null }[] = await sql.rows(ANCESTORS, [from, page])
    for (const { id, parent } of lines) {
      ids.push(id)
      if (parent !== null && byHead.peek(parent) !== undefined) return { ids: ids.reverse(), known: parent }
    }
    from = lines.at(-1)?.parent ?? null
  }
  return { ids: ids.reverse() }
}

async function load(sql: Sql, head: string): Promise<Seen> {
  const { ids, known } = await linesToRead(sql, head)
  const before = known === undefined ? NOTHING : await byHead.peek(known)
  // It has been dropped in the meantime.
  if (before === undefined) return load(sql, head)
  const added: PastCall[] = []
  let { proposed } = before
  for (const line of await withValues(sql, await sql.rows<Row>(LINES, [ids]))) {
    const { entry, origin, at } = line
    if (entry.role === 'assistant') proposed = entry.calls
    if (entry.role !== 'tool' || entry.failed) continue
    const proposal = proposed.find(({ id }) => id === entry.callId)
    if (proposal === undefined) continue
    const stored = await new Values(sql, origin ?? '').unpack(line.args ?? line.reply?.ranWith)
    const call = { tool: proposal.name, args: stored ?? entry.editedArgs ?? proposal.args, result: resultValue(line) }
    added.push({ call: frozen(call), key: entry.ref, at: at ?? undefined })
  }
  if (known !== undefined) byHead.forget(known)
  return { calls: [...before.calls, ...added], proposed, size: before.size + sizeOf(added) }
}

/**
 * `head` is the id of the model's reply in the transcript. Results are stored with the reply that follows them, so what
 * comes before a reply is exactly what the model had been shown, summarised since or not. Failed calls are left out.
 */
export function readSeenCalls(sql: Sql, head: string): Promise<Seen> {
  return byHead.get(head, () => load(sql, head))
}
