// Finds the fields that cannot exist and the values that cannot fit, wherever a graph's schemas say enough.

import { dependenciesOf } from '../../engine/topology.js'
import { ExpressionError } from '../../expression/errors.js'
import { own } from '../../values/json.js'
import { Ancestry } from '../ancestry.js'
import type { Draft } from '../nodes.js'
import type { Plan, PlanNode } from '../plan.js'
import type { Report } from '../report.js'
import type { Resources } from '../resources.js'
import type { LocatedTarget } from '../site.js'
import { Findings } from './findings.js'
import { typeFromSchema } from './from-schema.js'
import { at, inferTemplate, type Site, seeing } from './infer.js'
import { Signatures } from './signatures.js'
import { type StepTypes, typeFields, typeStep } from './steps.js'
import { ANY, NUMBER, orNull, recordOf, STRING, type Type } from './type.js'
import { CALLS, FAILURE, stateType, WRITE_TYPES } from './variables.js'

/** Every expression of the plan must parse. */
export function checkTypes(plan: Plan, drafts: Draft[], resources: Resources, report: Report): void {
  const graph = new GraphTypes(plan, new Signatures(resources, outputOfSubgraph))
  graph.output()
  for (const { id, targets } of drafts) for (const target of targets) graph.checkSendBack(id, target)
  graph.findings.reportTo(report)
}

function outputOfSubgraph(plan: Plan, signatures: Signatures): Type {
  try {
    return new GraphTypes(plan, signatures).output()
  } catch (error) {
    // A stored plan may hold an expression that an earlier release could parse.
    if (error instanceof ExpressionError) return ANY
    throw error
  }
}

class GraphTypes {
  readonly findings: Findings = new Findings()
  private readonly nodes: Map<string, PlanNode>
  private readonly typed: Map<string, StepTypes & { writes: Record<string, Type> }> = new Map()
  private readonly state: Map<string, Type> = new Map()
  private readonly input: Type

  constructor(
    private readonly plan: Plan,
    private readonly signatures: Signatures,
  ) {
    this.nodes = new Map(plan.nodes.map((node) => [node.id, node]))
    this.input = typeFromSchema(plan.input)
  }

  /** Types all nodes on the way. */
  output(): Type {
    const { nodes, workspace, output } = this.plan
    const edges = new Map(nodes.map((node) => [node.id, dependenciesOf(node)]))
    for (const node of new Ancestry(edges).order.flatMap((id) => this.nodes.get(id) ?? [])) this.typeNode(node)
    const site = this.siteOf(undefined)
    typeFields({ repo: workspace?.repo, ref: workspace?.ref }, at(site, 'workspace'))
    if (output) return inferTemplate(output, at(site, 'output'))
    const used = new Set([...edges.values()].flat())
    return recordOf(nodes.filter(({ id }) => !used.has(id)).map(({ id }) => [id, site.named('nodes', id) ?? ANY]))
  }

  /** A plan does not say how its targets were written, so their paths come from the drafts. */
  checkSendBack(sender: string, { target, path }: LocatedTarget): void {
    if (target.kind !== 'back') return
    const item = this.typed.get(target.node)?.item ?? ANY
    const site = seeing({ ...this.siteOf(this.nodes.get(sender)), path }, { error: FAILURE, item, index: NUMBER })
    typeFields({ feedback: target.feedback, items: target.items }, site)
  }

  private typeNode(node: PlanNode): void {
    const site = this.siteOf(node)
    const types = typeStep(node, site, this.signatures)
    const inWrites = seeing(at(site, 'writes'), { output: types.output, calls: CALLS })
    const writes = Object.entries(node.writes).map(([key, template]) => {
      const { reducer = 'replace' } = own(this.plan.state, key) ?? {}
      // Any other write is checked against its reducer as the node is compiled.
      const wanted = 'expression' in template ? WRITE_TYPES[reducer] : undefined
      return [key, this.signatures.pass(template, wanted ?? ANY, `\`${reducer}\``, at(inWrites, key))]
    })
    this.typed.set(node.id, { ...types, writes: Object.fromEntries(writes) })
  }

  private siteOf(reader: PlanNode | undefined): Site {
    const required = new Set(reader?.required)
    return {
      path: reader ? ['nodes', reader.id] : [],
      excused: false,
      findings: this.findings,
      variables: { input: this.input, visit: NUMBER },
      named: (variable, name) => {
        if (variable === 'run') return STRING
        if (variable === 'errors') return orNull(FAILURE)
        if (variable === 'state') return this.typeOfState(name)
        if (variable !== 'nodes') return undefined
        const output = this.typed.get(name)?.output ?? ANY
        return required.has(name) ? output : orNull(output)
      },
    }
  }

  private typeOfState(key: string): Type {
    const known = this.state.get(key)
    if (known) return known
    const { reducer = 'replace', writers = [] } = own(this.plan.state, key) ?? {}
    // After a send-back, a node also sees the writes of nodes downstream, which have no type yet.
    if (!writers.every((id) => this.typed.has(id))) return stateType(reducer, [ANY])
    const writes = writers.map((id) => this.typed.get(id)?.writes[key] ?? ANY)
    const type = stateType(reducer, writes)
    this.state.set(key, type)
    return type
  }
}
