// Everything that looks inside users' values. A workflow does the cheap cases itself, and an activity does the rest.

import type { BackTarget, Plan } from '../compile/plan.js'
import type { Correction } from '../engine/outcome.js'
import { digestReads } from '../engine/visits.js'
import { ExpressionError, holds } from '../expression/evaluate.js'
import { render } from '../expression/template.js'
import type { Scope } from '../expression/types.js'
import { digest } from '../values/digest.js'
import { asText, type Json } from '../values/json.js'
import { INLINE_BYTES, weigh } from '../values/stored.js'
import { withDefaults } from './input-defaults.js'
import { fold, unmetKind } from './reducers.js'
import { type WorkspaceSource, workspaceSourceOf } from './workspace-source.js'

const MAX_ITEMS = 100_000

/** Items are known by their value alone, so one keeps its name when it moves in the list, and in a fork. */
function identify(list: Json, source: string): string[] {
  if (!Array.isArray(list)) throw new ExpressionError(`"over" has to be a list, but ${source} is not.`)
  if (list.length > MAX_ITEMS)
    throw new ExpressionError(`${source} has ${list.length} items, and a map takes ${MAX_ITEMS}.`)
  const seen = new Map<string, number>()
  return list.map((value) => {
    const hash = digest(value).slice(0, 20)
    const twins = seen.get(hash) ?? 0
    seen.set(hash, twins + 1)
    return twins === 0 ? hash : `${hash}~${twins}`
  })
}

/** The items from `start` on that are light enough to travel together. */
function page(list: Json, start: number): Json[] {
  const items = list as Json[]
  let [end, weight] = [start, 0]
  for (; end < items.length; end++) {
    weight += weigh(items[end], INLINE_BYTES, Infinity)
    if (weight > INLINE_BYTES) break
  }
  return items.slice(start, end)
}

/** What a send-back asks of its target. `list` is given if that is a map. */
function correction(back: BackTarget, scope: Scope, fallback: string, list: Json): Correction {
  const feedbackIn = (at: Scope): Json => (back.feedback === undefined ? null : render(back.feedback, at)) ?? fallback
  if (!Array.isArray(list)) return { feedback: feedbackIn(scope) }
  const listed = back.items === undefined ? [...list.keys()] : render(back.items, scope)
  const isIndex = (value: Json): value is number => Number.isInteger(value) && Number(value) in list
  if (!Array.isArray(listed) || !listed.every(isIndex))
    throw new ExpressionError(
      `"items" has to list indexes of ${back.node} below ${list.length}, not ${JSON.stringify(listed)}`,
    )
  return {
    items: [...new Set(listed)].map((index) => [index, feedbackIn({ ...scope, index, item: list[index] ?? null })]),
  }
}

/** These give users' values, so a large result comes back as a reference. */
export const VALUES = { render, asText, fold, withDefaults }

/** The results of these come back whole. */
const FACTS = {
  holds,
  identify,
  page,
  correction,
  digest,
  digestReads,
  unmetKind: (...args: Parameters<typeof unmetKind>): string | null => unmetKind(...args) ?? null,
  whole: (value: Json): Json => value,
  isText: (value: Json): boolean => typeof value === 'string',
  workspaceSource: (plan: Pick<Plan, 'workspace'>, input: Json, runId: string): WorkspaceSource | null =>
    workspaceSourceOf(plan, input, runId) ?? null,
}

const COMPUTATIONS = { ...VALUES, ...FACTS }

export type Computation = keyof typeof COMPUTATIONS
export type ArgsOf<Name extends Computation> = Parameters<(typeof COMPUTATIONS)[Name]>
export type ResultOf<Name extends Computation> = ReturnType<(typeof COMPUTATIONS)[Name]>

/** Throws an ExpressionError if the computation does. */
export function perform<Name extends Computation>(name: Name, args: ArgsOf<Name>): ResultOf<Name> {
  return Reflect.apply(COMPUTATIONS[name], undefined, args)
}
