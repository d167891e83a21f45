// What a rule would have been judged on, at a moment in a past run.

import { GRAPH_PREFIX } from '../../core/loop/names.js'
import { isConfined, type Scope } from '../../core/people/scope.js'
import type { History } from '../../core/rules/ruling.js'
import { unlistedBefore } from '../../core/rules/ruling.js'
import { canonicalJson, own } from '../../core/values/json.js'
import type { Sql } from '../database.js'
import { readProgram } from '../programs.js'
import type { RunHeader } from '../run-transaction.js'
import { readFinishedCalls } from './finished-calls.js'
import { readHistory } from './history.js'
import { readMadeEffects } from './made-effects.js'
import { type Moment, reachesBeyond, readUndoTimes, type Timeline } from './past-calls.js'
import { readSeenCalls } from './seen-calls.js'

type HistoryAt = (moment: Moment) => Promise<History>

/** Undefined if it draws on runs outside the scope, whose data a rule could otherwise be made to give away. */
export async function readPastHistory(
  sql: Sql,
  scope: Scope,
  run: RunHeader,
  timeline: Timeline,
): Promise<HistoryAt | undefined> {
  const [finished, effects] = [await readFinishedCalls(sql, run.origin), await readMadeEffects(sql, run)]
  const origins = [...new Set([run.origin, ...effects.map(({ origin }) => origin)])]
  if (isConfined(scope) && (await reachesBeyond(sql, scope, origins))) return undefined
  const undoneAt = effects.some(({ state }) => state === 'undone') ? await readUndoTimes(sql, origins) : undefined
  const { tools } = await readProgram(sql, run.program)

  async function earlierInTurn({
    viewpoint,
    tool,
    args = {},
    key,
    callId,
    nodeKey,
  }: Moment): Promise<History['unseen']> {
    const head = viewpoint.heads.at(-1)
    if (head === undefined || viewpoint.within !== undefined) return []
    const { proposed } = await readSeenCalls(sql, head)
    // A gate does not name its call, but has its arguments, as the tool's schema read them.
    const candidates = proposed.filter(({ name }) => name === tool)
    const alike = candidates.find((call) => canonicalJson({ ...args, ...call.args }) === canonicalJson(args))
    const isEffect = own(tools, tool)?.risk !== 'read' && !tool.startsWith(GRAPH_PREFIX)
    const isListed = key === undefined ? isEffect : effects.some((effect) => effect.key === key)
    return unlistedBefore(proposed, callId ?? (alike ?? candidates[0])?.id, isListed, nodeKey)
  }

  return async (moment) => {
    const now = moment.at.getTime()
    // The run's own events have an order. Those of its forks and its thread go by the clock.
    const cameBefore = (order: Map<string, number>, { key, at = 0 }: { key: string; at?: number }): boolean =>
      order.has(key) ? Number(order.get(key)) < moment.seq : at <= now
    const then = {
      finished: finished.filter((call) => cameBefore(timeline.finished, call)),
      effects: effects
        .filter((effect) => cameBefore(timeline.started, effect))
        .map((effect) => ((undoneAt?.get(effect.key) ?? 0) > now ? { ...effect, state: 'done' as const } : effect)),
    }
    const { seen, unseen } = await readHistory(sql, run, moment.viewpoint, moment.key, then)
    return { seen, unseen: [...unseen, ...(await earlierInTurn(moment))] }
  }
}
