// A step that runs again may call its tool with other arguments, such as a new account number. That is another effect,
// and the first one still stands, so a person has to hear of it before the money goes out a second time.

import { type Cursor, rootOf } from '../../core/engine/tree.js'
import { stepByKey } from '../../core/origins/scope.js'
import { asText } from '../../core/values/json.js'
import { abridge } from '../../core/values/text.js'
import { findEffects, readUses, type StoredEffect } from '../../store/effects.js'
import { readSeenCalls } from '../../store/rules/seen-calls.js'
import { presentState } from '../../store/run-state.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { listStanding } from '../../store/standing-effects.js'
import type { Screened } from './screen.js'

const MOST_NAMED = 5
const ARGS_LENGTH = 500

/** The latest of them, and how many there are in all. */
export type Replaced = { effects: StoredEffect[]; count: number }

/** A step's key without the names of items and calls, which change with their values. */
const nodeOf = (key: string): string => key.replace(/\[[^\]]*\]/g, '[]')

/** False for a step in an item that its map no longer lists. */
function isListed(cursor: Cursor | undefined): boolean {
  if (cursor === undefined || (cursor.role === 'item' && cursor.state.index === undefined)) return false
  return cursor.parent === undefined || isListed(cursor.parent)
}

/** Whether the present visit has made an effect of its own step, or is an agent that has been shown its result. */
async function isKnownToCaller(
  { sql, run }: RunTransaction,
  call: Screened,
  key: string,
  runId: string,
): Promise<boolean> {
  const { site, caller } = call.request
  if (runId === run.id && (await readUses(sql, run.id, key)).some(({ visit }) => visit === site.visit)) return true
  const head = caller === 'agent' ? call.viewpoint.heads.at(-1) : undefined
  return head !== undefined && (await readSeenCalls(sql, head)).calls.some((seen) => seen.key === key)
}

/** The irreversible effects that this node has made with this tool, and that the run has since left behind. */
export async function findReplaced(transaction: RunTransaction, call: Screened): Promise<Replaced | undefined> {
  const { run, request, keys, verdict, program } = call
  const { site, tool, caller, revisited } = request
  if (verdict.risk !== 'irreversible' || caller === 'check' || !(revisited || run.origin !== run.id)) return undefined
  const node = nodeOf(site.key)
  const standing = (await listStanding(transaction, tool, node.split('[', 1)[0] ?? '')).filter(
    ({ key, nodeKey }) => key !== keys.result && nodeOf(nodeKey) === node,
  )
  if (standing.length === 0) return undefined

  const root = rootOf(program, (await presentState(transaction, program)).root)
  const left: string[] = []
  for (const { key, nodeKey, runId } of standing) {
    const counts =
      nodeKey === site.key ? await isKnownToCaller(transaction, call, key, runId) : isListed(stepByKey(root, nodeKey))
    if (!counts) left.push(key)
  }
  if (left.length === 0) return undefined
  return { effects: await findEffects(transaction.sql, left.slice(-MOST_NAMED)), count: left.length }
}

export function describeReplaced({ effects, count }: Replaced): string {
  const calls = effects.map(({ node, args }) => `${abridge(asText(args), ARGS_LENGTH)} for ${node}`)
  const more = count > effects.length ? `, and ${count - effects.length} more` : ''
  return `This node has made the call before, with ${calls.join(', ')}${more}. That has not been undone, and this one would run as well.`
}
