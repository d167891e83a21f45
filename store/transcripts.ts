// A transcript is a chain of rows, each naming the one before. Threads, forks and rollbacks share what they have in common.

import type { Move } from '../core/engine/log.js'
import type { Said } from '../core/loop/conversation.js'
import type { AssistantMessage, NamedFile, ToolCall } from '../core/loop/message.js'
import { ownersOf } from '../core/people/owner.js'
import { asText, type Json, type JsonObject } from '../core/values/json.js'
import { json, type Sql } from './database.js'
import type { RunHeader, RunTransaction } from './run-transaction.js'
import { withValues } from './values.js'

/** `content` is absent when the journal holds it. `text` came with that value, and `shown` is what the model sees of a long result. */
export type ToolEntry = {
  role: 'tool'
  callId: string
  failed?: true
  /** It stands in for the result of a call that another run is still waiting on. */
  aside?: true
  content?: string
  json?: true
  ref?: string
  text?: string
  shown?: string
  /** The references in the result, which the model is shown as files. */
  files?: NamedFile[]
  editedArgs?: JsonObject
}
/** Stands for everything before it, apart from the entries that it keeps. `forced` if the provider refused the request. */
export type SummaryEntry = { role: 'summary'; content: string; before: string[]; after: string[]; forced?: boolean }
/** What a note passes on from another run: something that its agent was told, or a call with its result. */
export type Retold = { runId: string; origin: string } & ({ said: Said } | { call: ToolCall; result: ToolEntry })
/** Rules and origins go by `retold`, as they cannot read a note's prose. */
export type UserEntry = Said & { retold?: Retold[] }
/**
 * What a model call settled about the conversation's images, for the calls after it. `cleared` are the lines that no
 * longer show theirs, and `refusedBy` the providers that take none.
 */
export type Viewed = { viewed?: { cleared: string[]; refusedBy: string[] } }
type TranscriptEntry = UserEntry | ToolEntry | ((AssistantMessage | SummaryEntry) & Viewed)

/** `value` is a tool's result from the journal. */
export type Line = { id: string; entry: TranscriptEntry; value: Json }

const LINE = 'id, entry, result.origin, value'
// `offset 0` keeps this a lookup per line. As a plain join, Postgres reads the whole journal on every turn.
const WITH_SHOWN_VALUES =
  'left join lateral (select origin, value from journal where whole and key = result_key offset 0) as result on true'
const WITH_VALUES = 'left join journal as result on key = result_key'

async function readLines<More>(sql: Sql, text: string, values: unknown[]): Promise<(Line & More)[]> {
  return withValues(sql, await sql.rows<Line & More & { origin: string | null }>(text, values))
}

export function resultText({ entry, value }: Omit<Line, 'id'>): string {
  const text = entry.role === 'tool' && entry.text !== undefined ? `${entry.text}\n` : ''
  return entry.content ?? text + asText(value)
}

export function resultValue({ entry, value }: Omit<Line, 'id'>): Json {
  if (entry.content === undefined) return value
  return entry.role === 'tool' && entry.json ? JSON.parse(entry.content) : entry.content
}

/** By call id, the arguments that people put in place of the model's. */
export function editsIn(lines: Line[]): Map<string, JsonObject> {
  return new Map(
    lines.flatMap(({ entry }) => (entry.role === 'tool' && entry.editedArgs ? [[entry.callId, entry.editedArgs]] : [])),
  )
}

/** The entries get the ids `<callKey>.0`, `<callKey>.1` and so on. */
export function entryId(callKey: string, index: number): string {
  return `${callKey}.${index}`
}

/** Returns the new head. */
export function appendEntries(
  { sql, run }: RunTransaction,
  at: { node: string; callKey: string; parent: string | null; heard?: number },
  entries: TranscriptEntry[],
): string {
  const ids = entries.map((_, index) => entryId(at.callKey, index))
  const ofTool = (pick: (entry: ToolEntry) => unknown): unknown[] =>
    entries.map((entry) => (entry.role === 'tool' ? pick(entry) : null) ?? null)
  sql.write(
    `insert into transcripts (origin, run_id, node, call_key, heard, id, parent, cut, call_id, result_key, whole, entry)
     select $1, $2, $3, $4, $12, id, parent, cut, call_id, result_key, coalesce(whole, true), entry
     from unnest($5::text[], $6::text[], $7::bool[], $8::text[], $9::text[], $10::bool[], $11::json[])
       as line (id, parent, cut, call_id, result_key, whole, entry)`,
    [
      run.origin,
      run.id,
      at.node,
      at.callKey,
      ids,
      [at.parent, ...ids.slice(0, -1)],
      entries.map(({ role }) => role === 'summary'),
      ofTool((entry) => entry.callId),
      ofTool((entry) => entry.ref),
      ofTool((entry) => entry.shown === undefined),
      entries.map(json),
      at.heard ?? null,
    ],
  )
  return entryId(at.callKey, entries.length - 1)
}

/** Transcripts and model calls are found by path, so they follow the items of a map. Those of items that have left get the index -1. */
export function moveTranscripts({ sql, run }: RunTransaction, map: string, moves: Move[]): void {
  const move = `set node = $2 || coalesce(new, '-1') || substr(node, length($2 || old) + 1)
    from unnest($3::text[], $4::text[]) as moved (old, new)
    where run_id = $1 and starts_with(node, $2) and split_part(substr(node, length($2) + 1), ']', 1) = old`
  const values = [run.id, `${map}[`, moves.map(([from]) => from), moves.map(([, to]) => to)]
  sql.write(`update transcripts ${move} and origin = $5`, [...values, run.origin])
  sql.write(`update model_calls ${move}`, values)
}

function chain(goesOn: string, values: string): string {
  return `with recursive chain as (
      select *, 0 as depth from transcripts where id = $1
      union all
      select earlier.*, depth + 1 from chain, lateral (select * from transcripts where id = chain.parent offset 0) as earlier where ${goesOn}
    ) select ${LINE} from chain ${values} order by depth desc`
}

/** What a model is shown: everything back to the latest summary, and what that summary keeps. */
export async function readContext(sql: Sql, head: string | null): Promise<Line[]> {
  if (head === null) return []
  const [first, ...rest] = await readLines(sql, chain('not chain.cut', WITH_SHOWN_VALUES), [head])
  if (first?.entry.role !== 'summary') return first === undefined ? [] : [first, ...rest]
  const { before, after } = first.entry
  const kept = await readLines(sql, `select ${LINE} from transcripts ${WITH_SHOWN_VALUES} where id = any($1)`, [
    [...before, ...after],
  ])
  const pick = (ids: string[]): Line[] => ids.flatMap((id) => kept.find((line) => line.id === id) ?? [])
  return [...pick(before), first, ...pick(after), ...rest]
}

export async function readLinesById(sql: Sql, ids: string[]): Promise<Line[]> {
  if (ids.length === 0) return []
  return readLines(sql, `select ${LINE} from transcripts ${WITH_SHOWN_VALUES} where id = any($1) order by seq`, [ids])
}

/** Everything up to `head` that was said in the same run, summarised since or not. */
export function readOwnTranscript(sql: Sql, head: string): Promise<Line[]> {
  return readLines(sql, chain('earlier.origin = chain.origin', WITH_VALUES), [head])
}

/** A tool result that an agent was shown, in this run or earlier in its owner's thread. */
export async function findResult(sql: Sql, run: RunHeader, node: string, callId: string): Promise<Line | undefined> {
  const [line] = await readLines(
    sql,
    `select ${LINE} from transcripts ${WITH_VALUES} where node = $3 and transcripts.call_id = $4
     and transcripts.origin = any(array(select origin from runs where thread = $2 and owner = any($5)) || $1::text) limit 1`,
    [run.origin, run.thread, node, callId, ownersOf(run)],
  )
  return line
}

/** A line as people and programs are shown it. */
export function presentLine(line: Line): JsonObject {
  const { entry } = line
  if (entry.role === 'summary') return { role: 'summary', content: entry.content }
  if (entry.role === 'tool')
    return {
      role: 'tool',
      callId: entry.callId,
      content: entry.shown ?? resultText(line),
      failed: entry.failed === true,
      ...(entry.files && { files: entry.files }),
      ...(entry.editedArgs && { editedArgs: entry.editedArgs }),
    }
  if (entry.role === 'user')
    return {
      role: 'user',
      content: entry.content,
      ...(entry.images && { images: entry.images }),
      ...(entry.files && { files: entry.files }),
    }
  return {
    role: 'assistant',
    content: entry.content,
    calls: entry.calls,
    ...(entry.reasoning && { reasoning: entry.reasoning }),
  }
}

/** For each model call, what it added to the transcript: its new input, then its reply. */
export async function entriesOfCalls(sql: Sql, callKeys: string[]): Promise<Map<string, JsonObject[]>> {
  const exchanges = new Map<string, JsonObject[]>()
  if (callKeys.length === 0) return exchanges
  const lines = await readLines<{ callKey: string }>(
    sql,
    `select ${LINE}, call_key as "callKey" from transcripts ${WITH_SHOWN_VALUES} where call_key = any($1) order by seq`,
    [callKeys],
  )
  for (const line of lines) exchanges.set(line.callKey, [...(exchanges.get(line.callKey) ?? []), presentLine(line)])
  return exchanges
}

/** All that a node's agent said and was told in a run, in order, over all of its visits. */
export function listTranscript(
  sql: Sql,
  run: RunHeader,
  node: string,
  after: number,
  limit: number,
): Promise<(Line & { seq: number })[]> {
  return readLines<{ seq: number }>(
    sql,
    `select ${LINE}, seq from transcripts ${WITH_SHOWN_VALUES}
     where transcripts.origin = $1 and transcripts.run_id = $2 and node = $3 and seq > $4 order by seq limit $5`,
    [run.origin, run.id, node, after, limit],
  )
}
