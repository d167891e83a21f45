// A run that goes another way may call a tool with other arguments, such as a new account number. That is another effect,
// and the first one still stands, so a person has to hear of it before the money goes out a second time.

import { reliesOnVisit } from '../../core/effects/stale.js'
import { type Cursor, rootOf } from '../../core/engine/tree.js'
import { stepByKey } from '../../core/origins/scope.js'
import { asText } from '../../core/values/json.js'
import { abridge } from '../../core/values/text.js'
import { findEffects, readUses, type StoredEffect } from '../../store/effects.js'
import { readSeenCalls } from '../../store/rules/seen-calls.js'
import { presentState } from '../../store/run-state.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { hasForks, listStanding, type PlacedEffect } from '../../store/standing-effects.js'
import { lockFamily } from './rules.js'
import type { Screened } from './screen.js'

const MOST_NAMED = 5
const ARGS_LENGTH = 500

/** The latest of them, and how many there are in all. */
export type LeftBehind = { effects: StoredEffect[]; count: number }

/** False inside a node that is skipped, an item that its map no longer lists, or a call that its agent has forgotten. */
function isPartOfRun({ role, state, parent }: Cursor): boolean {
  if (state.outcome?.status === 'skipped' || (role === 'item' && state.index === undefined)) return false
  if (role === 'call' && !reliesOnVisit(parent.state, state.under ?? 0)) return false
  return parent === undefined || isPartOfRun(parent)
}

const isAround = (outer: string, key: string): boolean =>
  key === outer || key.startsWith(`${outer}.`) || key.startsWith(`${outer}[`)

/** Another step answers for its own effects. Those of the call's own step, or of an agent around it, have to be known. */
async function isAccountedFor(
  { sql, run }: RunTransaction,
  { request, viewpoint }: Screened,
  root: Cursor,
  { key, nodeKey, runId }: PlacedEffect,
): Promise<boolean> {
  const cursor = stepByKey(root, nodeKey)
  if (cursor === undefined || !isPartOfRun(cursor)) return false
  const { step, state } = cursor
  if (step.type !== 'agent' && (step.type !== 'tool' || step.tool !== request.tool)) return false
  if (!isAround(nodeKey, request.site.key)) return true

  const uses = runId === run.id ? await readUses(sql, run.id, key) : []
  if (uses.some(({ visit }) => visit === state.visit?.serial)) return true
  for (const head of step.type === 'agent' ? viewpoint.heads : [])
    if ((await readSeenCalls(sql, head)).calls.some((seen) => seen.key === key)) return true
  return false
}

/** The irreversible calls of this tool that stand, in the run and its forks, and that no step of the run answers for. */
export async function findLeftBehind(transaction: RunTransaction, call: Screened): Promise<LeftBehind | undefined> {
  const { run, request, keys, verdict, program } = call
  if (verdict.risk !== 'irreversible' || request.caller === 'check' || request.undoes !== undefined) return undefined
  // This spares each item of a large map a look at all the others.
  if (!request.revisited && !(await hasForks(transaction.sql, run.origin))) return undefined
  lockFamily(transaction)
  const standing = (await listStanding(transaction, request.tool)).filter(({ key }) => key !== keys.result)
  if (standing.length === 0) return undefined

  const root = rootOf(program, (await presentState(transaction, program)).root)
  const left: string[] = []
  for (const effect of standing) if (!(await isAccountedFor(transaction, call, root, effect))) left.push(effect.key)
  if (left.length === 0) return undefined
  return { effects: await findEffects(transaction.sql, left.slice(-MOST_NAMED)), count: left.length }
}

export function describeLeftBehind({ effects, count }: LeftBehind): string {
  const calls = effects.map(({ node, args }) => `${abridge(asText(args), ARGS_LENGTH)} for ${node}`)
  const more = count > effects.length ? `, and ${count - effects.length} more` : ''
  return `This tool was called before, with ${calls.join(', ')}${more}. That has not been undone, and this call would run as well.`
}
