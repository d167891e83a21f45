// Calls that finish later. They keep their claim, without a lease, until a callback or a poll brings the result.

import { createHmac, timingSafeEqual } from 'node:crypto'
import { approvalTopic, callbackTopic } from '../core/engine/site.js'
import { digest } from '../core/values/digest.js'
import type { Json } from '../core/values/json.js'
import { closeSubject, wakeRelatives } from './approvals.js'
import { json, type Sql } from './database.js'
import { type Claim, type JournalEntry, outcomeSubject, type PendingCall, storeReply } from './journal.js'
import { enqueue } from './outbox.js'
import type { RunTransaction } from './run-transaction.js'

const KEY_LENGTH = 32

/** The last part of a call's `callbackUrl`: its key, and proof that Belay made it. */
export function callbackToken(secret: string, key: string): string {
  return key + createHmac('sha256', secret).update(`callback ${key}`).digest('base64url')
}

export function keyOfToken(secret: string, token: string): string | undefined {
  const key = token.slice(0, KEY_LENGTH)
  const [given, expected] = [Buffer.from(token), Buffer.from(callbackToken(secret, key))]
  return given.length === expected.length && timingSafeEqual(given, expected) ? key : undefined
}

/** With `null`, the call is no longer waited for, and counts as cut off. Says whether the claim was still held. */
export async function setPending(
  sql: Sql,
  { key, number }: Claim,
  pending: PendingCall | null,
  failures: number,
): Promise<boolean> {
  const changed = await sql.rows(
    `update journal set pending = $3, failures = $4, lease_until = null, resources = null, deadline = clock_timestamp()
     where key = $1 and claims = $2 and state = 'claimed' returning key`,
    [key, number, json(pending ?? undefined), failures],
  )
  return changed.length > 0
}

export async function pendingKeys({ sql, run }: RunTransaction): Promise<string[]> {
  const rows = await sql.rows<{ key: string }>(
    `select key from journal where origin = $1 and state = 'claimed' and pending is not null`,
    [run.origin],
  )
  return rows.map(({ key }) => key)
}

/** A try that was taken for dead has reported after all, so nobody needs to be asked what became of it. */
export async function withdrawOutcomeQuestion(transaction: RunTransaction, claim: Claim, gate?: string): Promise<void> {
  wakeRelatives(transaction, [outcomeSubject(claim), ...(gate ? [gate] : [])])
  for (const id of await closeSubject(transaction, outcomeSubject(claim))) {
    transaction.markBusy()
    enqueue(transaction.sql, transaction.run.id, { kind: 'wake', topic: approvalTopic(id) })
  }
}

/** Stores a result that came after `run` had returned, or even before. Says whether it was the first. */
export async function storeLaterResult(
  transaction: RunTransaction,
  entry: JournalEntry,
  value: Json,
  via: 'callback' | 'poll',
): Promise<boolean> {
  const { key, claims, effect, called, pending } = entry
  const editedArgs = effect?.edited ? effect.args : pending?.editedArgs
  const reply = { status: 'done', ref: key, identity: digest(value), editedArgs, via }
  if (!(await storeReply(transaction, { key, nodeKey: '', reply, value: await transaction.values.pack(value) })))
    return false
  const data = { tool: called?.tool, step: key, input: effect?.args, ...pending?.audit, via }
  transaction.emit('tool.called', called?.node ?? null, data, { callKey: key })
  transaction.markBusy()
  enqueue(transaction.sql, transaction.run.id, { kind: 'wake', topic: callbackTopic(key) })
  await withdrawOutcomeQuestion(transaction, { key, number: claims })
  return true
}
