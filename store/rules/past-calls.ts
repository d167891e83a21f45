// The moments in a past run at which rules would have been judged: when a gate opened, and when a call started.
// They are read from its events, so the run need not have had any rule.

import type { CallOutcome } from '../../core/contract/backtest.js'
import { isWithin } from '../../core/engine/site.js'
import type { Scope } from '../../core/people/scope.js'
import { type Viewpoint, WHOLE_RUN } from '../../core/rules/viewpoint.js'
import type { JsonObject } from '../../core/values/json.js'
import type { ApprovalRow } from '../approvals.js'
import type { Sql } from '../database.js'
import { UNDO_SUFFIX } from '../journal.js'
import { filters } from '../paging.js'
import type { RunHeader } from '../run-transaction.js'
import { runsIn } from '../scope.js'
import { Values } from '../values.js'

const MOST_EVENTS = 10_000

type PastRun = { id: string; seq: number; createdAt: Date }

/** Newest first. The trials of evals are left out, as no person decided in them. */
export function listPastRuns(
  sql: Sql,
  scope: Scope,
  query: { graph?: string; after?: string },
  limit: number,
): Promise<PastRun[]> {
  const { where, values } = filters([...runsIn(scope), ['graph = ?', query.graph], ['seq < ?', query.after]])
  return sql.rows(
    `select id, seq, created_at as "createdAt" from runs where ${where} and purpose is null order by seq desc limit ${limit}`,
    values,
  )
}

/** Whether any run that descends from these lies outside the scope. */
export async function reachesBeyond(sql: Sql, scope: Scope, origins: string[]): Promise<boolean> {
  const { where, values } = filters(runsIn(scope))
  const family = `(id = any($${values.length + 1}) or origin = any($${values.length + 1}) and forked_from is not null)`
  return (
    (await sql.rows(`select from runs where ${family} and (${where}) is not true limit 1`, [...values, origins]))
      .length > 0
  )
}

/** By key, when the effects of these runs and their forks were undone. */
export async function readUndoTimes(sql: Sql, origins: string[]): Promise<Map<string, number>> {
  const rows = await sql.rows<{ at: Date; data: { step: string } }>(
    `select at, data from events where type = 'effect.undone'
     and run_id in (select id from runs where id = any($1) or origin = any($1) and forked_from is not null)`,
    [origins],
  )
  return new Map(rows.map(({ at, data }) => [data.step, at.getTime()]))
}

export type Moment = {
  /** The same for the moments of one call. */
  call: string
  seq: number
  at: Date
  node: string
  nodeKey: string
  tool: string
  /** Undefined for a read that has not ended. */
  args?: JsonObject
  /** The call's journal entry, and the id that an agent's transcript has for it, once it has started. */
  key?: string
  callId?: string
  approvalId?: string
  outcome: CallOutcome
  viewpoint: Viewpoint
}

/** `started` and `finished` have the number of the event at which each of the run's own calls did so. */
export type Timeline = {
  moments: Moment[]
  started: Map<string, number>
  finished: Map<string, number>
  isCut: boolean
}

type Data = { tool?: string; step?: string; kind?: string; approvalId?: string; args?: JsonObject; input?: JsonObject }
type EventRow = { seq: number; type: string; node: string; at: Date; data: Data; head: string | null }
type Gate = Pick<ApprovalRow, 'id' | 'status' | 'body'> & { nodeKey: string }
type Made = { key: string; nodeKey: string; callId: string | null; args: JsonObject | null }

const EVENTS = `select seq, type, node, at, case when type = 'model.called' then '{}' else data end as data,
    (select id from transcripts where transcripts.call_key = events.call_key order by seq desc limit 1) as head
  from events where run_id = $1 and type in ('model.called', 'approval.requested', 'tool.started', 'tool.called', 'tool.failed')
  order by seq limit ${MOST_EVENTS + 1}`

function outcomeOf({ status, body }: Gate): CallOutcome {
  if (status === 'approved') return body.decisions.some(({ decision }) => decision === 'edit') ? 'edited' : status
  return status === 'rejected' || status === 'answered' ? status : 'undecided'
}

/** `heads` has each agent's latest reply, by its path. A path and its key have their brackets in the same order. */
function viewpointAt(heads: Map<string, string>, path: string, key: string): Viewpoint {
  if (key.endsWith(UNDO_SUFFIX)) return WHOLE_RUN
  const ends = [...path.matchAll(/\.|$/g)].map(({ index }) => path.slice(0, index))
  const agents = ends.filter((step) => heads.has(step) && isWithin(path, step))
  const viewpoint = { heads: agents.flatMap((agent) => heads.get(agent) ?? []) }
  const innermost = agents.at(-1)
  if (innermost === path) return viewpoint
  const brackets = innermost?.split(']').length
  return { ...viewpoint, within: brackets === undefined ? '' : `${key.split(']').slice(0, brackets).join(']')}]` }
}

export async function readTimeline(sql: Sql, run: RunHeader, isAbout: (tool: string) => boolean): Promise<Timeline> {
  const events = await sql.rows<EventRow>(EVENTS, [run.id])
  const wanted = events.filter(({ data }) => typeof data.tool === 'string' && isAbout(data.tool))
  const [gates, made] = await Promise.all([
    sql.rows<Gate>('select id, status, body, node_key as "nodeKey" from approvals where id = any($1)', [
      wanted.flatMap(({ data }) => data.approvalId ?? []),
    ]),
    sql.rows<Made>(
      `select key, journal.node_key as "nodeKey", call_id as "callId", args
       from journal left join effects using (key) where key = any($1)`,
      [wanted.flatMap(({ data }) => data.step ?? [])],
    ),
  ])
  const [gateOf, madeAs] = [
    new Map(gates.map((gate) => [gate.id, gate])),
    new Map(made.map((each) => [each.key, each])),
  ]
  const inputs = new Map(wanted.flatMap(({ data: { step, input } }) => (input ? [[step, input]] : [])))

  const timeline: Timeline = {
    moments: [],
    started: new Map(),
    finished: new Map(),
    isCut: events.length > MOST_EVENTS,
  }
  const heads = new Map<string, string>()
  for (const { seq, type, node, at, data, head } of events) {
    const { tool, step = '', approvalId } = data
    if (head !== null) heads.set(node, head)
    if (type === 'tool.called') timeline.finished.set(step, seq)
    if (type === 'tool.started') timeline.started.set(step, seq)
    const opens = type === 'approval.requested' && data.kind === 'tool'
    if (!(opens || type === 'tool.started') || tool === undefined || !isAbout(tool)) continue
    const [gate, call] = [gateOf.get(approvalId ?? ''), madeAs.get(step)]
    const nodeKey = call?.nodeKey ?? gate?.nodeKey ?? node
    const args = await new Values(sql, run.origin).unpack(opens ? data.args : (call?.args ?? inputs.get(step)))
    // What started was approved as it was, even if the proposal was edited on the way.
    const outcome = gate === undefined ? 'unasked' : opens ? outcomeOf(gate) : 'approved'
    const place = { seq, at, node, nodeKey, viewpoint: viewpointAt(heads, node, nodeKey) }
    const ids = { call: approvalId ?? step, key: call?.key, callId: call?.callId ?? undefined, approvalId }
    timeline.moments.push({ ...place, ...ids, tool, args, outcome })
  }
  return timeline
}
