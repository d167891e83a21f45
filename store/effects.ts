// What runs have done to the world, and which of it each run relies on.

import type { UndoCall } from '../core/compile/plan.js'
import type { Effect } from '../core/contract/effect.js'
import type { Page } from '../core/contract/values.js'
import { itemAround, type Made, type Use } from '../core/effects/doubts.js'
import type { Site } from '../core/engine/site.js'
import type { Voters } from '../core/gate/terms.js'
import { digest } from '../core/values/digest.js'
import type { Json, JsonObject } from '../core/values/json.js'
import { json, type Sql, type Transaction } from './database.js'
import { paginate } from './paging.js'
import type { RunTransaction } from './run-transaction.js'
import { Values } from './values.js'

export type StoredEffect = Made & {
  origin: string
  runId: string
  node: string
  tool: string
  args: JsonObject
  result: Json
  state: 'claimed' | 'released' | 'done'
  edited: boolean
  voters: Voters | null
  at: Date
  errors: number
  lastError: string | null
  undo: UndoCall | null
  undoTries: number
  undoError: string | null
  leftAlone: boolean
}

const COLUMNS = `key, seq, effects.origin, effects.run_id as "runId", node, effects.node_key as "nodeKey", tool, args,
  value as result, state, voters, at, errors, last_error as "lastError", undo, undo_state as "undoState",
  undo_tries as "undoTries", undo_error as "undoError", left_alone as "leftAlone", call_id is not null as "byAgent",
  proposal is not null as edited`
const EFFECTS = 'effects join journal using (key)'
/** A call that was released has certainly not happened. */
export const MAY_STAND = `state <> 'released' and undo_state is distinct from 'undone'`

export async function readEffects(sql: Sql, condition: string, values: unknown[]): Promise<StoredEffect[]> {
  const effects: StoredEffect[] = []
  for (const row of await sql.rows<StoredEffect>(`select ${COLUMNS} from ${EFFECTS} where ${condition}`, values))
    effects.push(await new Values(sql, row.origin).unpack(row))
  return effects
}

export async function findEffect(sql: Sql, key: string): Promise<StoredEffect | undefined> {
  return (await readEffects(sql, 'key = $1', [key]))[0]
}

export function findEffects(sql: Sql, keys: string[]): Promise<StoredEffect[]> {
  return readEffects(sql, 'key = any($1) order by seq', [keys])
}

export const callDigest = (origin: string, tool: string | null, args: JsonObject | null): string =>
  digest(origin, tool, args)

/** The latest other effect with this tool and these arguments that may stand, in the run or its forks. */
export async function findTwin(
  { sql, run }: RunTransaction,
  key: string,
  tool: string,
  args: JsonObject,
): Promise<StoredEffect | undefined> {
  const mayHaveHappened = `(${MAY_STAND} or state = 'released' and errors > 0)`
  const condition = `(call = $1 or proposal = $1) and key <> $2 and ${mayHaveHappened} order by seq desc limit 1`
  return (await readEffects(sql, condition, [callDigest(run.origin, tool, args), key]))[0]
}

type Starting = Pick<StoredEffect, 'key' | 'tool' | 'args'> & {
  site: Site
  /** The arguments before a person edited them. */
  proposed?: JsonObject
  voters?: Voters
  undo?: UndoCall
  automatic: boolean
}

/** In the transaction that claims the call. A later try takes the place of an earlier one. */
export async function recordEffect(transaction: RunTransaction, effect: Starting): Promise<void> {
  const { sql, run } = transaction
  const { key, site, tool, args, voters, undo, automatic } = effect
  sql.write(
    `insert into effects (key, origin, run_id, node, node_key, tool, args, call, voters, undo, automatic, proposal)
     values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
     on conflict (key) do update set seq = excluded.seq, run_id = excluded.run_id, node = excluded.node, args = excluded.args,
       call = excluded.call, voters = excluded.voters, undo = excluded.undo, automatic = excluded.automatic, at = excluded.at,
       proposal = excluded.proposal, undo_state = null`,
    [
      key,
      run.origin,
      run.id,
      site.path,
      site.key,
      tool,
      json(await transaction.values.pack(args)),
      callDigest(run.origin, tool, args),
      json(voters),
      json(undo),
      automatic,
      effect.proposed && callDigest(run.origin, tool, effect.proposed),
    ],
  )
  recordUse(transaction, key, site)
  if (run.origin === run.id) return
  // The step is being made again, so it no longer relies on what the fork had taken over for it.
  sql.write(
    `delete from effect_uses where run_id = $1 and node_key = $2 and visit = $3 and key in (
       select key from effects where origin = $4 and effects.run_id <> $1
         and (tool = $5 or doubted or undo_state is not null))`,
    [run.id, site.key, site.visit, run.origin, tool],
  )
}

export function recordUse({ sql, run }: RunTransaction, key: string, by: Pick<Site, 'key' | 'visit'>): void {
  sql.write(
    `insert into effect_uses (run_id, key, node_key, visit) values ($1, $2, $3, $4)
     on conflict (run_id, key, node_key, visit) do update set doubted = false, given_up_by = null`,
    [run.id, key, by.key, by.visit],
  )
}

/** For a call that is tried again after it has not happened. Whoever tried it before does not rely on this try. */
export function forgetUses({ sql }: RunTransaction, key: string): void {
  sql.write('delete from effect_uses where key = $1', [key])
}

/** The try has failed without proof that nothing happened. */
export function recordError({ sql }: RunTransaction, key: string, message: string): void {
  sql.write('update effects set errors = errors + 1, last_error = $2 where key = $1', [key, json(message)])
}

/** An effect that a person has left alone stands, and a call that has not happened leaves nothing to undo. */
const USES = `select key, effect_uses.node_key as "nodeKey", visit, doubted, given_up_by as "givenUpBy",
  case when undo_state is null or left_alone then null
    when exists (select from journal where journal.key = effects.key and state = 'released') then null else undo_state end as "undoState"
  from effect_uses join effects using (key) where effect_uses.run_id = $1`

export function readUses(sql: Sql, runId: string): Promise<Use[]> {
  return sql.rows(`${USES} order by seq`, [runId])
}

/** The visits of one step that rely on one effect. */
export function readStepUses({ sql, run }: RunTransaction, key: string, nodeKey: string): Promise<Use[]> {
  return sql.rows(`${USES} and key = $2 and effect_uses.node_key = $3`, [run.id, key, nodeKey])
}

export function inheritUses(sql: Transaction, fork: string, uses: Use[]): void {
  if (uses.length === 0) return
  const fields = ['key', 'nodeKey', 'visit', 'doubted', 'givenUpBy'] as const
  sql.write(
    `insert into effect_uses (run_id, key, node_key, visit, doubted, given_up_by)
     select $1, * from unnest($2::text[], $3::text[], $4::int[], $5::bool[], $6::text[])`,
    [fork, ...fields.map((field) => uses.map((use) => use[field]))],
  )
}

/** The effects of a run and its forks that may stand, in order, without their values. */
export function listMade(sql: Sql, origin: string): Promise<Made[]> {
  return sql.rows(
    `select key, seq, effects.node_key as "nodeKey", undo_state as "undoState", call_id is not null as "byAgent"
     from ${EFFECTS} where effects.origin = $1 and ${MAY_STAND} order by seq`,
    [origin],
  )
}

type LaterEffect = Pick<StoredEffect, 'tool' | 'node'>

/** The first later effect that may have reversed this one. With `unlessUsed`, those that the run relies on do not count. */
export async function findLaterEffect(
  { sql, run }: RunTransaction,
  effect: Made,
  unlessUsed: boolean,
): Promise<LaterEffect | undefined> {
  const { map, item } = itemAround(effect.nodeKey)
  const [later] = await sql.rows<LaterEffect>(
    `select tool, node from ${EFFECTS} where effects.origin = $1 and seq > $2 and ${MAY_STAND}
       and (starts_with(effects.node_key, $4) or not starts_with(effects.node_key, $3))
       and not ($5 and exists (select from effect_uses where effect_uses.run_id = $6 and effect_uses.key = effects.key)) order by seq limit 1`,
    [run.origin, effect.seq, map, item, unlessUsed, run.id],
  )
  return later
}

export function effectView({
  key: id,
  node,
  tool,
  args,
  result,
  state,
  undo,
  undoState,
  runId,
  at,
}: StoredEffect): Effect {
  const standing = undoState === 'undone' ? 'undone' : undoState === 'failed' ? 'undo_failed' : 'done'
  const status = state === 'done' ? standing : 'unknown'
  return { id, node, tool, args, result, status, undoable: undo !== null, runId, at: at.toISOString() }
}

const RELIED_ON = `key in (select key from effect_uses where run_id = $1) and state <> 'released'`

export async function listAllEffects(sql: Sql, runId: string): Promise<Effect[]> {
  return (await readEffects(sql, `${RELIED_ON} order by seq`, [runId])).map(effectView)
}

/** Oldest first. `after` is the id of the last effect of the page before. */
export async function listEffects(
  sql: Sql,
  runId: string,
  after: string | undefined,
  limit: number,
): Promise<Page<Effect>> {
  const found = await readEffects(
    sql,
    `${RELIED_ON} and ($2::text is null or seq > (select seq from effects where key = $2)) order by seq limit $3`,
    [runId, after, limit + 1],
  )
  const { rows, next } = paginate(found, limit, ({ key }) => key)
  return { data: rows.map(effectView), next }
}
