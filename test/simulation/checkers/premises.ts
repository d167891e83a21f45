import { fold } from '../../../core/computations/reducers.js'
import { stampOf } from '../../../core/engine/outcome.js'
import { topologyOf } from '../../../core/engine/topology.js'
import { nodeIn } from '../../../core/engine/tree.js'
import { callsTools } from '../../../core/engine/visits.js'
import { resolveRead } from '../../../core/expression/reads.js'
import { canonicalJson } from '../../../core/values/json.js'

/** What a node reads of its graph, and which executions of other nodes it needs. The engine's own digest is not used. */
export function premisesOf({ step, parent, plan }) {
  const outcomeOf = (id) => nodeIn(parent, id).outcome
  const values = step.reads.map((read) => {
    const [variable, name] = read
    if (variable === 'nodes') return resolveRead(read, { nodes: { [name]: outcomeOf(name)?.output ?? null } })
    if (variable === 'input') return resolveRead(read, { input: parent.state.instance.input })
    if (variable !== 'state') return null
    const { reducer, writers } = plan.state[name]
    const upstream = writers.filter((id) => !topologyOf(plan).fromHereOn(step.id).has(id))
    const writes = upstream.flatMap((id) => (outcomeOf(id)?.writes ? [outcomeOf(id).writes[name]] : []))
    return resolveRead(read, { state: { [name]: fold(reducer, writes) } })
  })
  // A node that calls tools also relies on the effects before it not having been undone and made afresh.
  const isUpstream = ({ id }) => id !== step.id && topologyOf(plan).fromHereOn(id).has(step.id)
  const ran = callsTools(step) ? plan.nodes.filter((node) => isUpstream(node) && stampOf(outcomeOf(node.id))) : []
  const remade = ran.flatMap(({ id }) => nodeIn(parent, id).visit?.remade ?? [])
  return canonicalJson([values, step.needs.map((id) => stampOf(outcomeOf(id))), remade])
}
