// Undoing has two steps, so that nothing can come between them unnoticed: effects are marked as due, and whatever
// next winds the run up undoes all that are.

import { json, type Sql } from './database.js'
import { readEffects, type StoredEffect } from './effects.js'
import { enqueue } from './outbox.js'
import { lockFamily, type RunRow, type RunTransaction } from './run-transaction.js'

const within = (table: string): string =>
  `($2 in ('', ${table}.node_key) or starts_with(${table}.node_key, $2 || '.') or starts_with(${table}.node_key, $2 || '['))`
const WITHIN = within('effects')
const OWED = `undo_state in ('due', 'failed') and not left_alone`
const HANDED_DOWN = 'unwanted and key in (select key from effect_uses where effect_uses.run_id = $1)'
const UNDOABLE = `undo is not null and undo_state is distinct from 'undone'`

/**
 * For a graph that has failed or was cancelled, which gives up its effects. One is spared while a step outside the
 * graph relies on it, or a fork that is doing well. That fork then takes the effect over if it gives it up too.
 */
export function markDue(transaction: RunTransaction, nodeKey: string): void {
  const { sql, run } = transaction
  lockFamily(transaction)
  sql.write(
    `update effect_uses set given_up_by = $2 where run_id = $1 and ${within('effect_uses')} and given_up_by is null`,
    [run.id, nodeKey],
  )
  sql.write(
    `update effects set run_id = $1, unwanted = true where (run_id = $1 or ${HANDED_DOWN}) and ${WITHIN} and undo is not null and undo_state is null`,
    [run.id, nodeKey],
  )
  sql.write(
    `update effects set undo_state = 'due' where run_id = $1 and ${WITHIN} and undo is not null and undo_state is null and not left_alone
       and not exists (select from effect_uses join runs on runs.id = effect_uses.run_id
         where effect_uses.key = effects.key and given_up_by is null and (runs.id = $1 or state not in ('failed', 'cancelled')))`,
    [run.id, nodeKey],
  )
}

/** A graph that starts again relies once more on what it had given up. It has to see next what was undone meanwhile. */
export function relyAgain(transaction: RunTransaction, nodeKey: string): void {
  const { sql, run } = transaction
  lockFamily(transaction)
  sql.write('update effect_uses set given_up_by = null where run_id = $1 and given_up_by = $2', [run.id, nodeKey])
}

/** What a request to undo the run would undo, in that order. */
export function listUndoable(sql: Sql, runId: string): Promise<StoredEffect[]> {
  return readEffects(sql, `effects.run_id = $1 and ${UNDOABLE} and state <> 'released' order by seq desc`, [runId])
}

/** An unfinished fork that relies on one of these effects, and would go on as if it stood. */
export async function findDependentRun(sql: Sql, keys: string[]): Promise<string | undefined> {
  const [run] = await sql.rows<{ id: string }>(
    `select id from effect_uses join runs on runs.id = effect_uses.run_id where key = any($1) and state in ('queued', 'active') limit 1`,
    [keys],
  )
  return run?.id
}

/** For a person's request, which also covers what was left alone before. */
export function markAllDue({ sql, run }: RunTransaction): void {
  sql.write(
    `update effects set undo_state = 'due', left_alone = false, undo_tries = undo_tries + 1
     where run_id = $1 and ${UNDOABLE} and (undo_state is null or left_alone)`,
    [run.id],
  )
}

/** Effects are undone newest first. */
export async function findNextDue({ sql, run }: RunTransaction, nodeKey: string): Promise<StoredEffect | undefined> {
  const condition = `effects.run_id = $1 and ${WITHIN} and ${OWED} and state = 'done' order by seq desc limit 1`
  return (await readEffects(sql, condition, [run.id, nodeKey]))[0]
}

type UndoChange = { state: StoredEffect['undoState']; anotherTry?: true; leftAlone?: true; error?: string }

/** Says false, and changes nothing, if another activity has moved the undo on since it was read. */
export async function changeUndo({ sql }: RunTransaction, effect: StoredEffect, change: UndoChange): Promise<boolean> {
  const changed = await sql.rows(
    `update effects set undo_state = $4, undo_tries = undo_tries + $5, left_alone = $6, undo_error = $7
     where key = $1 and undo_state = $2 and undo_tries = $3 returning key`,
    [
      effect.key,
      effect.undoState,
      effect.undoTries,
      change.state,
      change.anotherTry ? 1 : 0,
      change.leftAlone ?? false,
      json(change.error),
    ],
  )
  return changed.length > 0
}

/** A new attempt of the run may fail anew, and then asks about these again. */
export function forgetLeftAlone({ sql, run }: RunTransaction): void {
  sql.write(
    'update effects set left_alone = false, undo_state = null, undo_tries = undo_tries + 1 where run_id = $1 and left_alone',
    [run.id],
  )
}

/** What will be left to do once the run has ended. `cause` is given if the graphs at work have had no say in it. */
export async function aftermathOf(
  transaction: RunTransaction,
  cause?: 'failure' | 'cancel',
): Promise<RunRow['aftermath']> {
  const { sql, run } = transaction
  lockFamily(transaction)
  const [left] = await sql.rows<{ automatic: boolean; due: boolean; open: boolean }>(
    `select exists (select from effects where (run_id = $1 or ${HANDED_DOWN}) and automatic and undo is not null and undo_state is null) as automatic,
       exists (select from effects join journal using (key) where effects.run_id = $1 and ${OWED} and state <> 'released') as due,
       exists (select from journal where origin = $2 and run_id = $1 and state = 'claimed'
         and (effect is not null or pending is not null)) as open`,
    [run.id, run.origin],
  )
  if (cause !== undefined && left?.automatic) return cause
  return left?.due ? 'undo' : left?.open ? 'resolve' : null
}

export function isUndoing({ aftermath }: Pick<RunRow, 'aftermath'>): boolean {
  return aftermath !== null && aftermath !== 'resolve'
}

/** Has the workflow that sees to an ended run look again, if it has one. */
export function wakeAftermath({ sql, run }: RunTransaction): void {
  enqueue(sql, run.id, { kind: 'wake', topic: 'aftermath' })
}
