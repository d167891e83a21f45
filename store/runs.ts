// A run's life: accepted, begun, paused, ended, tried again.

import { randomUUID } from 'node:crypto'
import type { Budget } from '../core/compile/plan.js'
import type { RunPurpose } from '../core/contract/run.js'
import type { Caller } from '../core/contract/tool.js'
import type { Ending } from '../core/engine/outcome.js'
import type { Program } from '../core/engine/program.js'
import type { Failure } from '../core/errors/failure.js'
import { type Actor, actorId, type Ownership } from '../core/people/owner.js'
import type { Place } from '../core/people/scope.js'
import type { Json, JsonObject } from '../core/values/json.js'
import { closeAllButOutcomes, closeApprovals } from './approvals.js'
import { json, type Sql, type Transaction } from './database.js'
import { fileIdsIn, useFiles } from './files.js'
import { dropWaitsWithin } from './outages.js'
import { enqueue } from './outbox.js'
import { dropQueuedWithin } from './queued-calls.js'
import { HEADER_COLUMNS, type RunHeader, RunNotFound, type RunTransaction } from './run-transaction.js'
import { aftermathOf, forgetLeftAlone, wakeAftermath } from './undo.js'

export type NewRun = Ownership & {
  graph: string
  version: string
  program: string
  concurrency: number | null
  thread: string | null
  servesChat?: boolean
  caller: Caller
  submitter: Actor
  input: Json
  metadata: JsonObject
  budget: Budget
  idempotency?: Idempotency & { digest: string }
  fork?: {
    of: string
    origin: string
    from: string
    effects?: 'reuse' | 'repeat'
    extendsThread: boolean
    submitters: string[]
  }
}

/** An `Idempotency-Key`, and whose it is. */
export type Idempotency = { scope: string; key: string }

/** Whether a tenant has a cap is up to the config at the time that its run's turn comes. */
function startsInOrder(run: Pick<RunHeader, 'thread' | 'concurrency' | 'tenant'>): boolean {
  return run.thread !== null || run.concurrency !== null || run.tenant !== null
}

/** The new run's id, or undefined if its idempotency key has been used. */
export async function createRun(sql: Transaction, run: NewRun): Promise<string | undefined> {
  const id = randomUUID()
  const { graph, version, submitter, fork, idempotency } = run
  const inserted = await sql.rows(
    `insert into runs (id, origin, forked_from, graph, version, program, thread, concurrency, caller, idempotency_scope,
       idempotency_key, request_digest, input, metadata, budget, admitted, fork_effects,
       tenant, owner, former_owner, submitter, extends_thread, former_submitters, chat, last_event)
     values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, 1)
     on conflict (idempotency_scope, idempotency_key) where idempotency_key is not null do nothing returning id`,
    [
      id,
      fork?.origin ?? id,
      fork?.of,
      graph,
      version,
      run.program,
      run.thread,
      run.concurrency,
      json(run.caller),
      idempotency?.scope ?? '',
      idempotency?.key,
      idempotency?.digest,
      json(run.input),
      json(run.metadata),
      json(run.budget),
      !startsInOrder(run),
      fork?.effects,
      run.tenant ?? '',
      run.owner,
      run.formerOwner,
      actorId(submitter),
      fork?.extendsThread ?? true,
      fork?.submitters ?? [],
      run.servesChat === true && run.thread !== null,
    ],
  )
  if (inserted.length === 0) return undefined
  useFiles(sql, { ...run, origin: fork?.origin ?? id }, fileIdsIn(run.input))
  const data = { graph, version, ...submitter, forkedFrom: fork?.of, from: fork?.from }
  sql.write(`insert into events (run_id, seq, type, data) values ($1, 1, 'run.queued', $2)`, [id, json(data)])
  if (!startsInOrder(run)) enqueue(sql, id, { kind: 'start', graph, version, attempt: 1 })
  return id
}

export async function findByIdempotencyKey(
  sql: Sql,
  { scope, key }: Idempotency,
): Promise<(Place & { id: string; digest: string }) | undefined> {
  const [run] = await sql.rows<Place & { id: string; digest: string }>(
    'select id, request_digest as digest, tenant, owner, graph from runs where idempotency_scope = $1 and idempotency_key = $2',
    [scope, key],
  )
  return run
}

export async function readHeader(sql: Sql, id: string): Promise<RunHeader> {
  const [header] = await sql.rows<RunHeader>(`select ${HEADER_COLUMNS} from runs where id = $1`, [id])
  if (header === undefined) throw new RunNotFound(`There is no run ${id}.`)
  return header
}

export async function readHeaderAndMetadata(sql: Sql, id: string): Promise<{ run: RunHeader; metadata: JsonObject }> {
  const [row] = await sql.rows<RunHeader & { metadata: JsonObject }>(
    `select ${HEADER_COLUMNS}, metadata from runs where id = $1`,
    [id],
  )
  if (row === undefined) throw new RunNotFound(`There is no run ${id}.`)
  const { metadata, ...run } = row
  return { run, metadata }
}

type RunContent = {
  version: string
  input: Json
  metadata: JsonObject
  budget: Budget
  output: Json
  error: Failure | null
}

export async function readContent(sql: Sql, id: string): Promise<RunContent> {
  const [content] = await sql.rows<RunContent>(
    'select version, input, metadata, budget, output, error from runs where id = $1',
    [id],
  )
  if (content === undefined) throw new RunNotFound(`There is no run ${id}.`)
  return content
}

export async function readEnding({ sql, run }: RunTransaction): Promise<Ending> {
  const { output, error } = await readContent(sql, run.id)
  if (run.state === 'succeeded') return { status: 'succeeded', output }
  return error === null ? { status: 'cancelled' } : { status: 'failed', error }
}

export async function endRun(transaction: RunTransaction, ending: Ending, actor?: Actor): Promise<void> {
  const { sql, run } = transaction
  await closeAllButOutcomes(transaction)
  // A graph that fails by itself has undone its effects already.
  const cause = ending.status === 'cancelled' ? 'cancel' : actor === undefined ? undefined : 'failure'
  if (ending.status !== 'succeeded') run.aftermath = await aftermathOf(transaction, cause)
  if (run.aftermath === null) await closeApprovals(transaction, 'cancelled')
  const error = ending.status === 'failed' ? ending.error : undefined
  const output = ending.status === 'succeeded' ? ending.output : undefined
  sql.write('update runs set output = $2, error = $3 where id = $1', [run.id, json(output), json(error)])
  if (ending.status !== 'succeeded') {
    const status = ending.status === 'cancelled' ? 'cancelled' : 'pending'
    sql.write(`update nodes set status = $2 where run_id = $1 and status = 'running'`, [run.id, status])
    dropWaitsWithin(transaction, '')
  }
  dropQueuedWithin(transaction, '')
  transaction.markBusy()
  Object.assign(run, { state: ending.status, paused: false, endedAt: transaction.now })
  if (run.unreadMessages > 0) transaction.emit('message.unread', null, { count: run.unreadMessages })
  transaction.emit(`run.${ending.status}`, null, { error, ...actor })
}

/** Starts the next attempt of a failed run. */
export function reopenRun(transaction: RunTransaction, actor: Actor, via: 'retry' | 'reset'): void {
  const { sql, run } = transaction
  if (run.aftermath !== null) wakeAftermath(transaction)
  forgetLeftAlone(transaction)
  Object.assign(run, { state: 'queued', attempt: run.attempt + 1, execution: null, endedAt: null, aftermath: null })
  sql.write('update runs set error = null where id = $1', [run.id])
  transaction.emit('run.retried', null, { attempt: run.attempt, ...actor, via })
}

async function enqueueStart({ sql, run }: RunTransaction): Promise<void> {
  const { version } = await readContent(sql, run.id)
  enqueue(sql, run.id, { kind: 'start', graph: run.graph, version, attempt: run.attempt })
}

/** Has a new workflow started. The run keeps its turn in its thread, and its place within its graph's concurrency. */
export async function restartRun(transaction: RunTransaction): Promise<void> {
  Object.assign(transaction.run, { state: 'queued', admitted: true, execution: null })
  await enqueueStart(transaction)
}

/** Has a workflow started for a queued run, as soon as it is the run's turn. */
export async function queueStart(transaction: RunTransaction): Promise<void> {
  const { run } = transaction
  run.admitted = !startsInOrder(run)
  if (run.admitted) await enqueueStart(transaction)
}

/** Has a workflow see to what is left of an ended run: the one that it has, or else a new one. */
export async function startAftermath(transaction: RunTransaction): Promise<void> {
  wakeAftermath(transaction)
  await enqueueStart(transaction)
}

export async function cancelRun(transaction: RunTransaction, actor: Actor): Promise<void> {
  await endRun(transaction, { status: 'cancelled' }, actor)
  enqueue(transaction.sql, transaction.run.id, { kind: 'cancel' })
}

export function setPaused(transaction: RunTransaction, paused: boolean, actor: Actor): void {
  const { sql, run } = transaction
  if (run.paused === paused) return
  run.paused = paused
  enqueue(sql, run.id, { kind: 'pause', paused, version: ++run.pauseVersion })
  transaction.emit(paused ? 'run.paused' : 'run.resumed', null, actor)
}

/** Those of the runs that may yet use their workspaces without a retry. */
export async function runsUnderWay(sql: Sql, runIds: string[]): Promise<Set<string>> {
  const rows = await sql.rows<{ id: string }>(
    `select id from runs where id = any($1) and state in ('queued', 'active')`,
    [runIds],
  )
  return new Set(rows.map(({ id }) => id))
}

export function setPurpose(sql: Transaction, runId: string, purpose: RunPurpose): void {
  sql.write('update runs set purpose = $2 where id = $1', [runId, purpose])
}

export async function readPurpose(sql: Sql, runId: string): Promise<RunPurpose | null> {
  const [run] = await sql.rows<{ purpose: RunPurpose | null }>('select purpose from runs where id = $1', [runId])
  return run?.purpose ?? null
}

export function setTraceparent(sql: Transaction, runId: string, traceparent: string): void {
  sql.write('update runs set traceparent = $2 where id = $1', [runId, traceparent])
}

export function recordLessonUses(sql: Transaction, runId: string, { lessons = [] }: Program): void {
  if (lessons.length === 0) return
  sql.write('insert into lesson_uses select $1, id from lessons where id = any($2)', [
    runId,
    lessons.map(({ id }) => id),
  ])
}
