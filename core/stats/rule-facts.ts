// What each rule stopped in a run, and whether the agent then put the call right.

import { acrossItems } from '../compile/node-paths.js'
import type { RuleStats } from '../contract/stats.js'
import type { RuleLabel } from '../rules/judge.js'
import { storableText } from '../values/text.js'
import type { TimedEvent } from './facts.js'

export type RuleFact = RuleStats

/** Each comes only after a call has met its rules. */
const PAST_THE_RULES = ['tool.started', 'tool.cleared', 'approval.requested']

export function stopsIn({ type, data }: TimedEvent): RuleLabel[] {
  return type === 'tool.denied' && Array.isArray(data.rules) ? (data.rules as RuleLabel[]) : []
}

export function ruleFactsOf(events: TimedEvent[]): RuleFact[] {
  const facts = new Map<string, RuleFact>()
  const lastReply = new Map<string, number>()
  /** By path and tool: the stops that no call has made up for yet. */
  const open = new Map<string, { fact: RuleFact; seq: number }[]>()
  for (const event of events) {
    const { type, node: path, seq, data } = event
    if (path === null) continue
    if (type === 'model.called') lastReply.set(path, seq)
    const tool = String(data.tool)
    const place = JSON.stringify([path, tool])
    for (const { name } of stopsIn(event)) {
      const [node, rule] = [acrossItems(path), storableText(name)]
      const key = JSON.stringify([node, tool, rule])
      const fact = facts.get(key) ?? { node, tool, rule, stopped: 0, corrected: 0 }
      facts.set(key, fact)
      fact.stopped++
      open.set(place, [...(open.get(place) ?? []), { fact, seq }])
    }
    const stops = open.get(place)
    if (stops === undefined || !PAST_THE_RULES.includes(type)) continue
    // Another call of the same turn was made without the feedback, and corrects nothing.
    const wasTold = (stop: { seq: number }): boolean => stop.seq < (lastReply.get(path) ?? 0)
    for (const { fact } of stops.filter(wasTold)) fact.corrected++
    open.set(
      place,
      stops.filter((stop) => !wasTold(stop)),
    )
  }
  return [...facts.values()]
}
