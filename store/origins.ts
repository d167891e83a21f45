// What is stored of a run, as a search for a value's origin reads it.

import type { Approval } from '../core/contract/approval.js'
import type { Origins } from '../core/contract/origin.js'
import type { ToolCall } from '../core/loop/message.js'
import type { Heard, HeardCall, Hearing, MadeCall } from '../core/origins/search.js'
import type { Json, JsonObject } from '../core/values/json.js'
import { APPROVAL_COLUMNS, type ApprovalBody, type ApprovalRow, fromRow } from './approvals.js'
import type { Sql } from './database.js'
import { callDigest } from './effects.js'
import { readResults } from './journal.js'
import type { RunTransaction } from './run-transaction.js'
import { type Line, resultText, resultValue, type ToolEntry } from './transcripts.js'
import { withValues } from './values.js'

const MOST_LINES = 1000
const MOST_APPROVALS = 200
const MOST_CALLS = 200

const LINES = `with recursive chain as (
    select *, 1 as depth from transcripts where id = $1
    union all
    select earlier.*, depth + 1 from chain, lateral (select * from transcripts where id = chain.parent offset 0) as earlier where depth < $2
  ) select id, entry, parent, run_id as "runId", chain.origin as "saidIn", result.origin, value from chain
  left join lateral (select origin, value from journal where whole and key = result_key offset 0) as result on true
  order by depth desc`

type Row = Line & { parent: string | null; runId: string; saidIn: string; origin: string | null }

/** `call` comes with a result that a note has passed on, whose `value` has not been read. */
type Told = Omit<Line, 'id'> & { runId: string; saidIn: string; call?: ToolCall }

/** A note counts as the lines that it passes on from other runs. The rest of it is the model's own words, or Belay's. */
function unfold(line: Row): Told[] {
  if (line.entry.role !== 'user' || line.entry.retold === undefined) return [line]
  return line.entry.retold.map((retold) => ({
    runId: retold.runId,
    saidIn: retold.origin,
    value: null,
    ...('call' in retold ? { entry: retold.result, call: retold.call } : { entry: retold.said }),
  }))
}

/** A long result is fetched only if it is needed. */
function resultOf(sql: Sql, line: Told, { ref, shown, text }: ToolEntry): HeardCall['result'] {
  const read = async (): Promise<Json> => {
    const isStored = ref !== undefined && (shown !== undefined || line.call !== undefined)
    const value = isStored ? ((await readResults(sql, [ref])).get(ref)?.value ?? null) : resultValue(line)
    return text === undefined ? value : resultText({ ...line, value })
  }
  let result: Promise<Json> | undefined
  return () => (result ??= read())
}

/** What a model had been sent before its reply `head`, oldest first. `pager` is the tool that reads on in a long result. */
export async function readHearing(sql: Sql, head: string, pager: string): Promise<Hearing> {
  const lines = await withValues(sql, await sql.rows<Row>(LINES, [head, MOST_LINES]))
  const proposed = new Map<string, ToolCall>()
  const pagesOf = new Map<Json | undefined, string[] | undefined>()
  const heard: Heard[] = []
  for (const line of lines.flatMap(unfold)) {
    const { entry, runId, saidIn: origin } = line
    if (entry.role === 'assistant') for (const call of entry.calls) proposed.set(call.id, call)
    if (entry.role === 'user')
      heard.push({
        runId,
        origin,
        kind: entry.task ? 'task' : entry.steering ? 'message' : 'notice',
        text: entry.content,
        files: entry.files,
      })
    const call = entry.role === 'tool' && !entry.aside ? (line.call ?? proposed.get(entry.callId)) : undefined
    if (entry.role !== 'tool' || call === undefined) continue
    if (call.name === pager) {
      pagesOf.get(call.args.handle)?.push(entry.shown ?? resultText(line))
      continue
    }
    const { editedArgs, shown, failed, files } = entry
    const pages = shown === undefined ? undefined : [shown]
    pagesOf.set(call.id, pages)
    const ran = { id: call.id, tool: call.name, args: editedArgs ?? call.args, edited: editedArgs !== undefined }
    const said = failed ? resultText(line) : undefined
    heard.push({ runId, origin, kind: 'call', ...ran, said, pages, files, result: resultOf(sql, line, entry) })
  }
  return { heard, isCut: Boolean(lines[0]?.parent) }
}

const LATEST_CALLS = `select node_key as "nodeKey", data from runs, lateral (
    select seq, at, data, call_key from events where run_id = runs.id and type = 'tool.called' order by seq desc limit $2
  ) as called, lateral (select node_key from journal where key = call_key offset 0) as result
  where runs.id = $1 or runs.origin = $1 and forked_from is not null order by called.at desc, called.seq desc limit $2`

export async function readLatestCalls(sql: Sql, origin: string): Promise<MadeCall[]> {
  type Called = { nodeKey: string; data: { tool: string; callId?: string; input?: Json } }
  const rows = await sql.rows<Called>(LATEST_CALLS, [origin, MOST_CALLS])
  return rows
    .reverse()
    .map(({ nodeKey, data: { tool, callId, input = {} } }) => ({ nodeKey, tool, callId, args: input }))
}

/** A fork takes over results that people gave in its source. */
async function readDecided(sql: Sql, condition: string, values: unknown[]): Promise<Approval[]> {
  const rows = await sql.rows<ApprovalRow>(
    `select ${APPROVAL_COLUMNS} from approvals
     where run_id in (select id from runs where id = $1 or origin = $1 and forked_from is not null) and ${condition}
     order by seq desc limit ${MOST_APPROVALS}`,
    values,
  )
  return rows.map((row) => fromRow(row).approval)
}

export function readDecidedAt(sql: Sql, origin: string, nodeKey: string): Promise<Approval[]> {
  return readDecided(sql, `node_key = $2 and status in ('approved', 'answered')`, [origin, nodeKey])
}

/** The comment on a rejection, or on an escalation that is approved, goes to an agent as feedback. */
export function readSentBack(sql: Sql, origin: string): Promise<Approval[]> {
  return readDecided(sql, `(status = 'rejected' or kind = 'escalation')`, [origin])
}

/** For a question about making a call once more: the origins with which it was approved, if it was. */
export async function findApprovedOrigins(
  { sql, run }: RunTransaction,
  tool: string,
  args: JsonObject,
): Promise<Origins | null> {
  const [row] = await sql.rows<{ body: ApprovalBody }>(
    'select body from approvals where approved_call = $1 order by seq desc limit 1',
    [callDigest(run.origin, tool, args)],
  )
  return row?.body.origins ?? null
}

type RunOutline = { origin: string; program: string; logLength: number }

export async function findOutline(sql: Sql, id: string): Promise<RunOutline | undefined> {
  const text = 'select origin, program, log_length as "logLength" from runs where id = $1'
  return (await sql.rows<RunOutline>(text, [id]))[0]
}
