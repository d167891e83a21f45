// Which agents of a graph speak to the person in a chat.

import type { Plan } from '../compile/plan.js'
import { sendsBack } from '../engine/topology.js'
import { parseExpression } from '../expression/parse.js'
import type { Term } from '../expression/term.js'

/** A `held` agent's text may yet be discarded or changed, so nothing of it is shown but the graph's output. */
export type Speaker = { node: string; held: boolean }

/** The nodes whose whole result the expression may be. `chosen` if a condition picks among them. */
function sourcesOf(term: Term, chosen: boolean): { node: string; chosen: boolean }[] {
  if (term.op === 'coalesce') return term.items.flatMap((item) => sourcesOf(item, chosen))
  if (term.op === 'choice') return [term.yes, term.no].flatMap((branch) => sourcesOf(branch, true))
  if (term.op !== 'member' || term.parent.op !== 'variable' || term.parent.name !== 'nodes') return []
  return term.key.op === 'literal' ? [{ node: String(term.key.value), chosen }] : []
}

function isFollowed({ nodes }: Plan, id: string): boolean {
  return nodes.some(({ required, optional, after }) => [...required, ...optional, ...after].includes(id))
}

function outputSources(plan: Plan): { node: string; chosen: boolean }[] {
  const { output, nodes } = plan
  if (output !== undefined) return 'expression' in output ? sourcesOf(parseExpression(output.expression), false) : []
  const last = nodes.filter(({ id }) => !isFollowed(plan, id) && !nodes.some((node) => node.branchedFrom.includes(id)))
  // Among several, nothing says which is meant for the user.
  return last.length === 1 ? last.map(({ id }) => ({ node: id, chosen: false })) : []
}

export function speakersOf(plan: Plan): Speaker[] {
  if (!plan.serve?.includes('chat')) return []
  const sources = outputSources(plan)
  return sources.flatMap(({ node: id, chosen }) => {
    const node = plan.nodes.find((each) => each.id === id)
    if (node?.type !== 'agent' || node.schema !== undefined) return []
    // Unless a route picks it, it may run beside the node whose result is taken.
    const hasRival = sources[0]?.node !== id && node.branchedFrom.length === 0
    const held = chosen || hasRival || node.checks.length > 0 || isFollowed(plan, id) || plan.nodes.some(sendsBack)
    return [{ node: id, held }]
  })
}
