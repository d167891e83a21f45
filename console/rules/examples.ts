// What a rule can be about. It is learnt from past calls, since the tools' own schemas are for admins only.

import useSWR from 'swr'
import type { StoppedCall } from '../../sdk/index.js'
import { type Offer, offersIn, schemaOfValue } from '../builder/model/offers.js'
import { FIXED } from '../data.js'
import { objectOr } from '../json.js'
import { useSession } from '../session.js'
import type { Json, JsonObject } from '../types.js'

/** The latest calls of all tools: those that a rule which nothing meets would have stopped. */
export function usePastCalls(graph: string | undefined): StoppedCall[] {
  const { client } = useSession()
  const request = { rule: { tool: '*', require: 'false' }, graph }
  return useSWR(['past calls', graph], () => client.tryRule(request), FIXED).data?.stopped ?? []
}

/** What the tool gave in the run of its latest call. */
export function usePastResult(calls: StoppedCall[], tool: string): Json | undefined {
  const { client } = useSession()
  const runId = calls.find((call) => call.tool === tool && /approved|edited|unasked/.test(call.outcome))?.runId
  const events = useSWR(
    runId ? ['first events', runId] : null,
    ([, id]) => client.listEvents(id, { limit: 1000 }),
    FIXED,
  )
  return events.data?.data.find(({ type, data }) => type === 'tool.called' && data.tool === tool)?.data.output
}

/** A name that is no tool's may be a pattern, and gets the arguments of all. */
export function argumentsOf(calls: StoppedCall[], tool: string): JsonObject {
  const own = calls.filter((call) => call.tool === tool)
  return Object.assign({}, ...(own.length > 0 ? own : calls).map(({ args }) => objectOr(args)))
}

export function offersLike(expression: string, label: string, example: Json | undefined): Offer[] {
  const offers = example === undefined ? [] : offersIn(expression, label, schemaOfValue(example))
  return offers.filter(({ schema }) => schema.type !== 'object')
}
