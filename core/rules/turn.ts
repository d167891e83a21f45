import { GRAPH_PREFIX } from '../loop/intrinsics.js'
import type { ToolCall } from '../loop/message.js'
import type { History } from './ruling.js'

/** Of a turn's calls, those before the call `id` that its rules count as made. `isListed` if it is among the effects. */
export function unlistedBefore(
  proposed: ToolCall[],
  id: string | undefined,
  isListed: boolean,
  nodeKey: string,
): History['unseen'] {
  const place = proposed.findIndex((call) => call.id === id)
  const tool = proposed[place]?.name
  return proposed
    .filter(({ name }, index) => index < place && (name === tool ? !isListed : name.startsWith(GRAPH_PREFIX)))
    .map(({ name, args }) => ({ call: { tool: name, args, result: null }, nodeKey }))
}
