// The effects that steps have left in the world, for whoever has to be told of them before acting again.

import { ownersOf } from '../core/people/owner.js'
import type { Sql } from './database.js'
import { MAY_STAND, readEffects, type StoredEffect } from './effects.js'
import type { RunHeader, RunTransaction } from './run-transaction.js'

export type PlacedEffect = Pick<StoredEffect, 'key' | 'nodeKey' | 'runId'>

export async function hasForks(sql: Sql, origin: string): Promise<boolean> {
  return (await sql.rows('select from runs where origin = $1 and forked_from is not null limit 1', [origin])).length > 0
}

/** The effects of a tool that may stand, in the run and its forks. Oldest first. */
export function listStanding({ sql, run }: RunTransaction, tool: string): Promise<PlacedEffect[]> {
  return sql.rows(
    `select key, effects.node_key as "nodeKey", effects.run_id as "runId" from effects join journal using (key)
     where effects.origin = $1 and tool = $2 and ${MAY_STAND} order by seq`,
    [run.origin, tool],
  )
}

export type InnerEffect = Pick<StoredEffect, 'tool' | 'state' | 'undoState'>

/** The effects made inside an agent's call of a graph, whose path ends in the call's id. */
export function listEffectsOfCall(sql: Sql, origin: string, callId: string): Promise<InnerEffect[]> {
  return sql.rows(
    `select tool, state, undo_state as "undoState" from effects join journal using (key)
     where effects.origin = $1 and strpos(node, $2) > 0 and state <> 'released' order by seq`,
    [origin, `[${callId}].`],
  )
}

/** The latest effects of an agent, and of the graphs that it called, that have been undone in its thread's other runs. */
export async function listUndoneInThread(
  sql: Sql,
  run: RunHeader,
  nodeKey: string,
  limit: number,
): Promise<StoredEffect[]> {
  // A chat's runs overlap. Any other run knows only of those before its own origin.
  const origins = `select origin from runs where thread = $1 and owner = any($2) and graph = $3 and extends_thread
    and origin <> $4 and ($7 or seq < (select seq from runs where id = $4))`
  const newestFirst = await readEffects(
    sql,
    `effects.origin in (${origins})
       and (effects.node_key = $5 or starts_with(effects.node_key, $5 || '.')) and undo_state = 'undone'
     order by seq desc limit $6`,
    [run.thread, ownersOf(run), run.graph, run.origin, nodeKey, limit, run.chat && run.extendsThread],
  )
  return newestFirst.reverse()
}
