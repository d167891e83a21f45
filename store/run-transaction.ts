import type { Budget } from '../core/compile/plan.js'
import type { RunStatus } from '../core/contract/run.js'
import type { Caller } from '../core/contract/tool.js'
import type { EventData } from '../core/engine/log.js'
import type { Ownership } from '../core/people/owner.js'
import { type Database, json, lockName, type Sql, type Transaction } from './database.js'
import { TEXT_EVENT, type TextBlock } from './text-blocks.js'
import { Values } from './values.js'

/** The small, changing part of a run. Whatever a transaction sets here is stored when it commits. */
export type RunRow = {
  state: 'queued' | 'active' | 'succeeded' | 'failed' | 'cancelled'
  admitted: boolean
  paused: boolean
  pauseVersion: number
  idle: 'people' | 'timer' | null
  waitingOn: string[] | null
  attempt: number
  execution: string | null
  continuedFrom: string | null
  pass: number
  aftermath: 'failure' | 'cancel' | 'undo' | 'resolve' | null
  logLength: number
  logHash: string
  budget: Budget
  lastEvent: number
  /** Its latest events, while all of those are streamed text. They are not in `events` yet. */
  recentText: TextBlock | null
  unreadMessages: number
  inputTokens: number
  outputTokens: number
  costUsd: number
  unmeteredCalls: number
  unpricedCalls: number
  heldTokens: number
  heldUsd: number
  activeMs: number
  activeSince: Date | null
  startedAt: Date | null
  endedAt: Date | null
}

/** The part of a run that never changes. */
export type RunHeader = Ownership & {
  id: string
  origin: string
  graph: string
  program: string
  thread: string | null
  concurrency: number | null
  /** False for a fork that only reads its thread. */
  extendsThread: boolean
  /** It has a thread, and its graph serves chat. */
  chat: boolean
  caller: Caller
  /** The id of the person or key that started it. */
  submitter: string
  /** Those who started the runs that it was forked from. */
  formerSubmitters: string[]
  format: number
  forkEffects: 'reuse' | 'repeat' | null
}

const FIELDS = [
  'state',
  'admitted',
  'paused',
  'pauseVersion',
  'idle',
  'waitingOn',
  'attempt',
  'execution',
  'continuedFrom',
  'pass',
  'aftermath',
  'logLength',
  'logHash',
  'budget',
  'lastEvent',
  'recentText',
  'unreadMessages',
  'inputTokens',
  'outputTokens',
  'costUsd',
  'unmeteredCalls',
  'unpricedCalls',
  'heldTokens',
  'heldUsd',
  'activeMs',
  'activeSince',
  'startedAt',
  'endedAt',
] as const satisfies (keyof RunRow)[]

const JSON_FIELDS: readonly string[] = ['budget', 'waitingOn', 'recentText'] satisfies (keyof RunRow)[]

const columnOf = (field: string): string => field.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)

export const HEADER_COLUMNS = `id, origin, graph, program, thread, extends_thread as "extendsThread", chat, concurrency, caller, submitter,
  former_submitters as "formerSubmitters", owner, former_owner as "formerOwner", nullif(tenant, '') as tenant, format, fork_effects as "forkEffects"`
const LOCK = `select ${HEADER_COLUMNS}, ${FIELDS.map((field) => `${columnOf(field)} as "${field}"`).join(', ')},
  clock_timestamp() as now from runs where id = $1 for no key update`
const SAVE = `update runs set updated_at = clock_timestamp(),
  ${FIELDS.map((field, index) => `${columnOf(field)} = $${index + 2}`).join(', ')} where id = $1`
// A lookup for each id. With `id = any($2)`, Postgres may read all of the run's events on every step.
const SEEN = `select id from unnest($2::text[]) as wanted (id)
  where exists (select from events where run_id = $1 and events.id = wanted.id offset 0)`
const INSERT_EVENTS = `insert into events (run_id, seq, id, type, node, data, call_key)
  select $1, * from unnest($2::int[], $3::text[], $4::text[], $5::text[], $6::json[], $7::text[])`

/** Those of `ids` that the run has stored. */
export async function findEventIds(sql: Sql, runId: string, ids: string[]): Promise<string[]> {
  return ids.length === 0 ? [] : (await sql.rows<{ id: string }>(SEEN, [runId, ids])).map(({ id }) => id)
}

export class RunNotFound extends Error {
  override readonly name = 'RunNotFound'
}

type PendingEvent = { seq: number; type: string; node: string | null; data: EventData; id?: string; callKey?: string }

/** A transaction that holds a run's lock. That is what numbers its events without gaps and makes budgets atomic. */
export class RunTransaction {
  private readonly events: PendingEvent[] = []
  private readonly before: string

  constructor(
    readonly sql: Transaction,
    readonly run: RunHeader & RunRow,
    /** The database's time, which all processes share. */
    readonly now: Date,
  ) {
    this.before = JSON.stringify(run)
  }

  get values(): Values {
    return new Values(this.sql, this.run.origin)
  }

  get ended(): boolean {
    return this.run.state !== 'queued' && this.run.state !== 'active'
  }

  get status(): RunStatus {
    const { state, paused, idle } = this.run
    if (state !== 'queued' && state !== 'active') return state
    if (paused) return 'paused'
    if (state === 'queued') return state
    return idle === 'people' ? 'waiting' : 'running'
  }

  emit(type: string, node: string | null, data: EventData = {}, more: { id?: string; callKey?: string } = {}): void {
    const { run, events } = this
    if (run.recentText !== null) events.push({ seq: run.lastEvent, type: TEXT_EVENT, node: null, data: run.recentText })
    run.recentText = null
    events.push({ seq: ++run.lastEvent, type, node, data, ...more })
  }

  /** Which of these event ids the run has already. */
  async seen(ids: string[]): Promise<Set<string>> {
    const stored = await findEventIds(this.sql, this.run.id, ids)
    return new Set([...stored, ...this.events.flatMap(({ id }) => id ?? [])])
  }

  /** Something in the run can move again. */
  markBusy(): void {
    this.run.idle = null
    this.run.waitingOn = null
  }

  async save(): Promise<void> {
    const { run, events } = this
    this.keepTime()
    if (JSON.stringify(run) === this.before) return
    const values = FIELDS.map((field) => (JSON_FIELDS.includes(field) ? json(run[field] ?? undefined) : run[field]))
    this.sql.write(SAVE, [run.id, ...values])
    if (events.length === 0) return
    for (const event of events) {
      const { input } = event.data
      if (input !== undefined) event.data = { ...event.data, input: await this.values.pack(input) }
    }
    const column = (pick: (event: PendingEvent) => unknown): unknown[] => events.map((event) => pick(event) ?? null)
    const columns = [column((e) => e.seq), column((e) => e.id), column((e) => e.type), column((e) => e.node)]
    this.sql.write(INSERT_EVENTS, [run.id, ...columns, column((e) => json(e.data)), column((e) => e.callKey)])
  }

  /** A run's time counts only while it works. */
  private keepTime(): void {
    const { run, now } = this
    if (run.state === 'active' && !run.paused && run.idle === null) run.activeSince ??= now
    else if (run.activeSince !== null) {
      run.activeMs += Math.max(0, now.getTime() - run.activeSince.getTime())
      run.activeSince = null
    }
  }
}

/** The same for all runs that can see each other's effects. */
export function familyOf({ origin, owner, thread }: RunHeader): string {
  return thread === null ? origin : JSON.stringify([owner, thread])
}

/** A run's forks and its thread's other runs have locks of their own, and could act between a look and what follows from it. */
export function lockFamily({ sql, run }: RunTransaction): void {
  lockName(sql, `belay family ${familyOf(run)}`)
}

/** Statements that go out with the lock and run right after it, which saves waiting for each in turn. */
export type Ahead<Early> = (sql: Transaction) => Promise<Early>
export type RunWork<T, Early> = (transaction: RunTransaction, early: Early) => Promise<T>

export async function lockRun<T, Early = undefined>(
  sql: Transaction,
  id: string,
  work: RunWork<T, Early>,
  ahead?: Ahead<Early>,
): Promise<T> {
  const [[row], early] = await Promise.all([sql.rows<RunHeader & RunRow & { now: Date }>(LOCK, [id]), ahead?.(sql)])
  if (row === undefined) throw new RunNotFound(`There is no run ${id}.`)
  const { now, ...run } = row
  const transaction = new RunTransaction(sql, run, now)
  const result = await work(transaction, early as Early)
  await transaction.save()
  return result
}

export function withRun<T, Early = undefined>(
  database: Database,
  id: string,
  work: RunWork<T, Early>,
  ahead?: Ahead<Early>,
): Promise<T> {
  return database.transaction((sql) => lockRun(sql, id, work, ahead))
}
