// What is written down of a tool call.

import type { EventData } from '../../core/engine/log.js'
import { digest } from '../../core/values/digest.js'
import { canonicalJson, type Json, type JsonObject } from '../../core/values/json.js'
import type { Sql } from '../../store/database.js'
import { type Claim, countLoss, findEntry, type JournalEntry, storeReply } from '../../store/journal.js'
import type { RunHeader, RunTransaction } from '../../store/run-transaction.js'
import { Values } from '../../store/values.js'
import { fault } from '../faults.js'
import type { Fault, ToolDone, ToolFault, ToolRequest } from '../types.js'

/** What a call's record needs to know of it. */
export type Recorded = Pick<ToolRequest, 'site' | 'tool' | 'caller' | 'call'>

/** `call` is the key of the call that made it, which tells a reuse from a replay. One that came later has `via`. */
export type StoredReply =
  | (Omit<ToolDone, 'value'> & {
      call?: string
      via?: string
      usedWorkspace?: boolean
      text?: string
      ranWith?: JsonObject
    })
  | ToolFault

/** An agent's workflow gets only a reference, which keeps results out of Temporal's history. */
export function replyFrom(
  { reply, value }: Pick<JournalEntry<StoredReply>, 'reply' | 'value'>,
  request: Recorded,
): ToolDone | Fault {
  if (reply.status === 'failed') return reply
  const { call, via, usedWorkspace, text, ranWith, ...done } = reply
  return request.caller === 'agent' ? done : { ...done, value }
}

async function winner(transaction: RunTransaction, key: string, request: Recorded): Promise<ToolDone | Fault> {
  const entry = await findEntry<StoredReply>(transaction.sql, key)
  if (entry === undefined) throw new Error(`The journal has lost the entry ${key}`)
  return replyFrom(entry, request)
}

export function emitStart(
  transaction: RunTransaction,
  { site, tool, call }: ToolRequest,
  claim: Claim,
  audit: EventData,
): void {
  transaction.emit('tool.started', site.path, {
    tool,
    callId: call?.id,
    step: claim.key,
    attempt: claim.number,
    ...audit,
  })
}

export type ToolResultRecord = Pick<ToolDone, 'files' | 'editedArgs' | 'skipped'> & {
  key: string
  call: string
  value: Json
  /** What an agent reads before the value. */
  text?: string
  usedWorkspace?: boolean
  ranWith?: JsonObject
  audit: EventData
}

/** For later calls' rules: an agent's arguments as the tool read them, where its transcript has others. */
export function ranWith({ caller, args: proposed }: ToolRequest, args: JsonObject): JsonObject | undefined {
  return caller === 'agent' && canonicalJson(args) !== canonicalJson(proposed) ? args : undefined
}

export type Offer = { reply: StoredReply; value: Json; first: boolean }

/** Puts the result in the journal. `first` is false if another try, a reconciliation or a person got there before. */
export async function offerResult(
  at: { sql: Sql; run: RunHeader },
  request: Recorded,
  { key, call, value, text, files, editedArgs, skipped, usedWorkspace, ranWith }: Omit<ToolResultRecord, 'audit'>,
): Promise<Offer> {
  const values = new Values(at.sql, at.run.origin)
  const reply: StoredReply = {
    status: 'done',
    ref: key,
    identity: digest(value),
    files,
    editedArgs,
    skipped,
    usedWorkspace,
    text,
    ranWith: await values.pack(ranWith),
    call,
  }
  const packed = { reply, value: await values.pack(value) }
  return {
    ...packed,
    first: await storeReply(at, { key, nodeKey: request.site.key, ...packed, callId: request.call?.id }),
  }
}

/** `offer` is given where it has been made already, along with the run's lock. */
export async function storeResult(
  transaction: RunTransaction,
  request: Recorded,
  result: ToolResultRecord,
  offer?: Offer,
): Promise<ToolDone | Fault> {
  const { key, audit } = result
  const { reply, value, first } = offer ?? (await offerResult(transaction, request, result))
  if (!first) return winner(transaction, key, request)
  const data = { tool: request.tool, callId: request.call?.id, step: key, ...audit }
  transaction.emit('tool.called', request.site.path, data, { callKey: key })
  return replyFrom({ reply, value }, request)
}

/** For an effect whose result cannot be kept. Stored in the result's place, it keeps a retry from making the effect again. */
export function asTakenEffect(problem: Fault): ToolFault {
  return {
    ...problem,
    message: `${problem.message} The call itself took effect, and is not made again.`,
    tookEffect: true,
  }
}

/** Makes a failure final for this attempt, so that a replay meets it too. */
export async function storeFault(
  transaction: RunTransaction,
  request: Recorded & Pick<ToolRequest, 'args'>,
  key: string,
  fault: ToolFault,
  audit: EventData = {},
): Promise<ToolDone | Fault> {
  const { site, tool, args, call } = request
  if (!(await storeReply(transaction, { key, nodeKey: site.key, reply: fault, callId: call?.id })))
    return winner(transaction, key, request)
  const data = {
    tool,
    callId: call?.id,
    input: args,
    raw: call?.raw,
    error: fault.message,
    reason: fault.reason,
    final: true,
    ...audit,
  }
  transaction.emit(fault.code === 'denied' ? 'tool.denied' : 'tool.failed', site.path, data)
  return fault
}

/** For a try that was lost with its worker. */
export function noteLoss(transaction: RunTransaction, { site, tool }: ToolRequest, entry: JournalEntry): void {
  countLoss(transaction, entry)
  transaction.emit('tool.lost', site.path, { tool, step: entry.key, attempt: entry.claims })
}

export function workerLostFault({ tool }: ToolRequest, { losses }: JournalEntry): Fault {
  const message =
    `${tool} is not tried again: its worker died or froze during ${losses} tries, the last time with no other tool ` +
    'call under way. It may run out of memory, crash in native code or block the event loop.'
  return fault('tool_failed', message, 'worker_lost')
}
