// A run that goes another way may call a tool with other arguments, such as a new account number. That is another effect,
// and the first one still stands, so a person has to hear of it before the money goes out a second time.

import { mayBeGivenUp, placeOf, wasGivenUp } from '../../core/effects/course.js'
import type { Use } from '../../core/effects/doubts.js'
import { isWithin } from '../../core/engine/site.js'
import { isActive } from '../../core/engine/state.js'
import { type Cursor, rootOf } from '../../core/engine/tree.js'
import { stepByKey } from '../../core/origins/scope.js'
import { asText } from '../../core/values/json.js'
import { abridge } from '../../core/values/text.js'
import { findEffects, readUses, type StoredEffect } from '../../store/effects.js'
import { readSeenCalls } from '../../store/rules/seen-calls.js'
import { presentState } from '../../store/run-state.js'
import { lockFamily, type RunTransaction } from '../../store/run-transaction.js'
import { hasForks, listStanding, type PlacedEffect } from '../../store/standing-effects.js'
import type { Screened } from './screen.js'

const MOST_NAMED = 5
const ARGS_LENGTH = 500

/** The latest of them, and how many there are in all. */
export type LeftBehind = { effects: StoredEffect[]; count: number }

/** `uses` are those of the run that is calling. */
type UsedEffect = PlacedEffect & { uses: Use[] }

/** Another node of this tool that is about to make its call. It will reuse its earlier one, or be asked about it. */
function willAnswer({ request }: Screened, cursor: Cursor): boolean {
  const { key, step, state } = cursor
  if (key === request.site.key || step.type !== 'tool' || step.tool !== request.tool) return false
  const place = placeOf(cursor)
  return place === 'ahead' ? !mayBeGivenUp(cursor, request.site.key) : place === 'reached' && isActive(state)
}

/** Whether the step, as the run now has it, has made the effect or taken its result. */
async function reliesOn(
  { sql, run }: RunTransaction,
  { request, viewpoint }: Screened,
  cursor: Cursor,
  { key, runId, uses }: UsedEffect,
): Promise<boolean> {
  const { step, state } = cursor
  if (placeOf(cursor) !== 'reached' || wasGivenUp(cursor, request.site.key)) return false
  const isUsed = uses.some(({ nodeKey, visit }) => nodeKey === cursor.key && visit === state.visit?.serial)
  // A fork is given its source's uses, also those of steps that then run again and do without the effect.
  if (isUsed && (runId === run.id || (step.type === 'tool' && state.outcome?.status === 'succeeded'))) return true
  if (step.type !== 'agent') return false
  const heads = isWithin(request.site.key, cursor.key) ? viewpoint.heads : [state.frame?.conversation?.head]
  for (const head of heads)
    if (head && (await readSeenCalls(sql, head)).calls.some((seen) => seen.key === key)) return true
  return false
}

async function isAccountedFor(
  transaction: RunTransaction,
  call: Screened,
  root: Cursor,
  effect: UsedEffect,
): Promise<boolean> {
  for (const nodeKey of new Set([effect.nodeKey, ...effect.uses.map((use) => use.nodeKey)])) {
    const cursor = stepByKey(root, nodeKey)
    if (cursor && (willAnswer(call, cursor) || (await reliesOn(transaction, call, cursor, effect)))) return true
  }
  return false
}

/** The irreversible calls of this tool that stand, in the run and its forks, and that no step of the run answers for. */
export async function findLeftBehind(transaction: RunTransaction, call: Screened): Promise<LeftBehind | undefined> {
  const { run, request, keys, verdict, program } = call
  if (verdict.risk !== 'irreversible' || request.caller === 'check' || request.undoes !== undefined) return undefined
  // This spares each item of a large map a look at all the others.
  if (!request.offCourse && !(await hasForks(transaction.sql, run.origin))) return undefined
  lockFamily(transaction)
  const standing = (await listStanding(transaction, request.tool)).filter(({ key }) => key !== keys.result)
  if (standing.length === 0) return undefined

  const root = rootOf(program, (await presentState(transaction, program)).root)
  const left: string[] = []
  const usesOf = new Map<string, Use[]>(standing.map(({ key }) => [key, []]))
  for (const use of await readUses(transaction.sql, run.id)) usesOf.get(use.key)?.push(use)
  for (const effect of standing) {
    const uses = usesOf.get(effect.key) ?? []
    if (!(await isAccountedFor(transaction, call, root, { ...effect, uses }))) left.push(effect.key)
  }
  if (left.length === 0) return undefined
  return { effects: await findEffects(transaction.sql, left.slice(-MOST_NAMED)), count: left.length }
}

export function describeLeftBehind({ effects, count }: LeftBehind): string {
  const calls = effects.map(({ node, args }) => `${abridge(asText(args), ARGS_LENGTH)} for ${node}`)
  const more = count > effects.length ? `, and ${count - effects.length} more` : ''
  return `This tool was called before, with ${calls.join(', ')}${more}. That has not been undone, and this call would run as well.`
}
