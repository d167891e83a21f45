// Works out, as a gate opens, where the numbers and ids in its call came from.

import type { Origins } from '../../core/contract/origin.js'
import type { Program } from '../../core/engine/program.js'
import type { RunState } from '../../core/engine/state.js'
import { rootOf } from '../../core/engine/tree.js'
import { afterEdit, traceArguments } from '../../core/origins/origins.js'
import { findTypist } from '../../core/origins/read-back.js'
import { stepByKey } from '../../core/origins/scope.js'
import { type Found, GRAPH, type Records, Search, type TracedRun, UNKNOWN } from '../../core/origins/search.js'
import { fromAgent, fromArguments, fromTemplate, inResultOf, type Sought } from '../../core/origins/trace.js'
import type { Json, JsonObject } from '../../core/values/json.js'
import { READ_RESULT } from '../../harness/context/long-results.js'
import { readDocument, UnreadableFile } from '../../harness/documents/read.js'
import type { Sql } from '../../store/database.js'
import { findEffect } from '../../store/effects.js'
import { getFile } from '../../store/files.js'
import { foldLog } from '../../store/log.js'
import {
  findApprovedOrigins,
  findOutline,
  readDecidedAt,
  readHearing,
  readLatestCalls,
  readSentBack,
} from '../../store/origins.js'
import { readProgram } from '../../store/programs.js'
import { presentState } from '../../store/run-state.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { readContent } from '../../store/runs.js'
import { SharedValues } from '../compute.js'
import type { Screened } from './screen.js'

/** For all the documents of one gate, whose run is locked meanwhile. A worker has mostly read them for the model already. */
const READING_MS = 2000

function remembered<Value, Key = void>(read: (key: Key) => Promise<Value>): (key: Key) => Promise<Value> {
  const known = new Map<Key, Promise<Value>>()
  return (key) => known.get(key) ?? (known.set(key, read(key)).get(key) as Promise<Value>)
}

function tracedRun(sql: Sql, id: string, origin: string, program: Program, state: RunState): TracedRun {
  const root = rootOf(program, state.root)
  const unpack = remembered((value: Json) => new SharedValues(sql, origin).unpack(value))
  const { instance } = state.root
  return {
    id,
    origin,
    root,
    unpack,
    input: remembered(async () =>
      unpack(instance?.kind === 'graph' ? instance.input : (await readContent(sql, id)).input),
    ),
    decidedAt: remembered((key: string) => readDecidedAt(sql, origin, key)),
    sentBack: remembered(() => readSentBack(sql, origin)),
    latestCalls: remembered(() => readLatestCalls(sql, origin)),
  }
}

async function textOfFile({ sql, run }: RunTransaction, id: string, signal: AbortSignal): Promise<string | undefined> {
  const file = signal.aborted ? undefined : await getFile(sql, run, id)
  if (file === undefined) return undefined
  return readDocument(file, { signal }).then(
    ({ pages }) => pages.map(({ text }) => text).join('\n'),
    (error: unknown) => (error instanceof UnreadableFile ? '' : undefined),
  )
}

function recordsOf(transaction: RunTransaction, program: Program): Records {
  const { sql, run } = transaction
  const deadline = remembered(async () => AbortSignal.timeout(READING_MS))
  return {
    textOf: remembered(async (id: string) => textOfFile(transaction, id, await deadline())),
    hearing: remembered((head: string) => readHearing(sql, head, READ_RESULT.name)),
    run: remembered(async (id: string) => {
      if (id === run.id) return tracedRun(sql, id, run.origin, program, await presentState(transaction, program))
      const other = await findOutline(sql, id)
      if (other === undefined) return undefined
      const pinned = other.program === run.program ? program : await readProgram(sql, other.program)
      return tracedRun(sql, id, other.origin, pinned, await foldLog(sql, pinned, id, other.logLength))
    }),
  }
}

/** An undo's arguments are made of its effect's arguments and result. */
async function traceUndo(search: Search, transaction: RunTransaction, key: string, token: string): Promise<Found> {
  const effect = await findEffect(transaction.sql, key)
  if (effect === undefined) return UNKNOWN
  const { tool, args, result, undo } = effect
  if (search.holds(args, token)) {
    const approved = await findApprovedOrigins(transaction, tool, args)
    const { from, tool: source, at } = approved?.values.find(({ value }) => search.holds(value, token)) ?? UNKNOWN
    return { from, tool: source, at }
  }
  const path = search.find(result, token)
  if (path !== undefined) return inResultOf(tool, path)
  return search.holds((undo?.args ?? null) as Json, token) ? GRAPH : UNKNOWN
}

async function traceCall(search: Search, transaction: RunTransaction, call: Screened, sought: Sought): Promise<Found> {
  const { site, caller, undoes, args } = call.request
  const { token, path } = sought
  if (undoes !== undefined) return traceUndo(search, transaction, undoes, token)
  const run = await search.records.run(call.run.id)
  const cursor = run && stepByKey(run.root, site.key)
  if (run === undefined || cursor === undefined) return UNKNOWN
  const [at, { step }] = [{ run, cursor }, cursor]
  // What has been typed into a page is in the prepared arguments, and not in those that were given.
  if (call.prepared && caller === 'agent') return fromAgent(search, at, token, call.viewpoint.heads.at(-1))
  const typist = call.prepared && (await findTypist(search, at, token))
  if (typist) return fromArguments(search, typist, token)
  // The tool's schema may have moved the value, or made it.
  const given = search.find(args, token, path)
  if (given === undefined) return UNKNOWN
  if (caller === 'node' && step.type === 'tool') return fromTemplate(search, at, step.args, { token, path: given })
  const found = step.type === 'agent' ? await fromAgent(search, at, token, call.viewpoint.heads.at(-1)) : undefined
  // A check's arguments may be made of an output that is not stored yet.
  return found ?? (caller === 'check' ? UNKNOWN : undefined)
}

/** `args` are those that are asked about, and `typed` is the edit that they come from, if any. */
export async function originsOf(
  transaction: RunTransaction,
  call: Screened,
  args: JsonObject,
  typed?: JsonObject,
): Promise<Origins> {
  const search = new Search(recordsOf(transaction, call.program))
  const reading = { args: call.args, given: call.request.args as JsonObject, schema: call.tool.spec.input }
  const origins = await traceArguments(reading, (sought) => traceCall(search, transaction, call, sought))
  return typed === undefined ? origins : afterEdit({ args: call.args, origins }, args, typed)
}
