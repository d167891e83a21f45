// The calls whose results a model had seen: those in its transcript, back to the start of its thread.

import type { ToolCall } from '../../core/loop/message.js'
import type { PastCall } from '../../core/rules/ruling.js'
import type { Json, JsonObject } from '../../core/values/json.js'
import type { Sql } from '../database.js'
import { type Line, resultValue, type ToolEntry } from '../transcripts.js'
import { Values, withValues } from '../values.js'
import { callCache, frozen, sizeOf } from './cache.js'

const FIRST_PAGE = 4

/** `proposed` are the calls of the newest reply, which have no results yet. */
type Seen = { calls: PastCall[]; proposed: ToolCall[]; size: number }

const NOTHING: Seen = { calls: [], proposed: [], size: 0 }
const byHead = callCache<Seen>()

const ANCESTORS = `with recursive chain as (
    select id, parent, 1 as depth from transcripts where id = $1
    union all
    select earlier.id, earlier.parent, depth + 1 from chain,
      lateral (select id, parent from transcripts where id = chain.parent offset 0) as earlier where depth < $2
  ) select id, parent from chain order by depth`

// `offset 0` keeps these a lookup per line.
const LINES = `select entry from unnest($1::text[]) with ordinality as wanted (wanted_id, place)
  join lateral (select entry from transcripts where id = wanted_id offset 0) as line on true order by place`

const RESULTS = `select result_key as key, result.origin, value, effect.args, reply,
    round(extract(epoch from coalesce(effect.at, created_at)) * 1000) as at
  from unnest($1::text[]) as wanted (result_key)
  join lateral (select origin, value, reply, created_at from journal where key = result_key offset 0) as result on true
  left join lateral (select args, at from effects where key = result_key offset 0) as effect on true`

type Stored = {
  key: string
  origin: string
  value: Json
  at: number
  args: JsonObject | null
  reply: { ranWith?: JsonObject } | null
}
type Answered = { call: ToolCall; result: ToolEntry }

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

async function pastCallsOf(sql: Sql, answered: Answered[]): Promise<PastCall[]> {
  const keys = answered.flatMap(({ result }) => result.ref ?? [])
  const rows = keys.length === 0 ? [] : await withValues(sql, await sql.rows<Stored>(RESULTS, [keys]))
  const byKey = new Map<string | undefined, Stored>(rows.map((row) => [row.key, row]))
  const calls: PastCall[] = []
  for (const { call, result: entry } of answered) {
    const { origin = '', value = null, at, args, reply } = byKey.get(entry.ref) ?? {}
    const ranWith = (await new Values(sql, origin).unpack(args ?? reply?.ranWith)) ?? entry.editedArgs ?? call.args
    calls.push({
      call: frozen({ tool: call.name, args: ranWith, result: resultValue({ entry, value }) }),
      key: entry.ref,
      at,
    })
  }
  return calls
}

async function load(sql: Sql, head: string): Promise<Seen> {
  const { ids, known } = await linesToRead(sql, head)
  const before = known === undefined ? NOTHING : await byHead.peek(known)
  // It has been dropped in the meantime.
  if (before === undefined) return load(sql, head)
  const answered: Answered[] = []
  let { proposed } = before
  for (const { entry } of await sql.rows<Pick<Line, 'entry'>>(LINES, [ids])) {
    if (entry.role === 'assistant') proposed = entry.calls
    const call = entry.role === 'tool' && proposed.find(({ id }) => id === entry.callId)
    if (call) answered.push({ call, result: entry })
    if (entry.role !== 'user') continue
    for (const retold of entry.retold ?? []) {
      // A result that was ready while its run waited is passed on again when that run goes on.
      const isSame = (key?: string): boolean => key !== undefined && 'call' in retold && key === retold.result.ref
      const isKnown = before.calls.some(({ key }) => isSame(key)) || answered.some(({ result }) => isSame(result.ref))
      if ('call' in retold && !isKnown) answered.push(retold)
    }
  }
  // A call that another run is still waiting on has only a stand-in for its result, and may never be made.
  const added = await pastCallsOf(
    sql,
    answered.filter(({ result }) => !result.failed && !result.aside),
  )
  if (known !== undefined) byHead.forget(known)
  return { calls: [...before.calls, ...added], proposed, size: before.size + sizeOf(added) }
}

/**
 * `head` is the id of the model's reply in the transcript. Results are stored with the reply that follows them, so what
 * comes before a reply is exactly what the model had been shown, summarised since or not. Failed calls are left out,
 * and so are those that another run of the thread is still waiting on.
 */
export function readSeenCalls(sql: Sql, head: string): Promise<Seen> {
  return byHead.get(head, () => load(sql, head))
}
