import { STEP_TRAITS } from '../engine/step-types.js'
import { dependenciesOf, sendsBack } from '../engine/topology.js'
import { unknownToolsIn, withServer } from '../rules/tool-names.js'
import type { Path } from '../values/path.js'
import type { Draft } from './nodes.js'
import type { Plan, PlanNode, Step } from './plan.js'
import type { Report } from './report.js'
import type { Resources } from './resources.js'
import type { Found } from './site.js'
import { suggest } from './suggest.js'
import { warnOfStandingEffects } from './undo.js'
import { stepsIn, usesIn } from './uses.js'
import { keysRead } from './wiring.js'

/** Points out what is allowed but seldom meant. `output` is what the graph's own output reads. */
export function warn(plan: Plan, drafts: Draft[], output: Found, resources: Resources, report: Report): void {
  if (report.incomplete) return
  const nodes = new Map(plan.nodes.map((node) => [node.id, node]))
  const used = new Set([
    ...plan.nodes.flatMap(dependenciesOf),
    ...keysRead(output, 'nodes'),
    ...keysRead(output, 'errors'),
  ])

  for (const node of plan.nodes) {
    const path = ['nodes', node.id]
    for (const { step, path: at } of stepsIn(node, path)) {
      if (plan.undo) warnOfStandingEffects(step, at, resources, report)
      warnOfUnknownTools(step, at, resources, report)
      if (step.type !== 'agent' || step.checks.length > 0) continue
      report.warn(at, 'this agent has no check, so whatever it answers counts as done', 'add `checks`')
    }
    warnOfForgottenJoin(node, nodes, report)
    if (plan.output && !used.has(node.id) && onlyGivesResult(node, resources)) {
      report.warn(
        path,
        `nothing uses the result of "${node.id}"`,
        'read it in another node or in `output`, or remove it',
      )
    }
    const approval = node.required.find((id) => onlyApproves(nodes.get(id)))
    if (approval !== undefined && asksAtOnce(node, resources)) {
      report.warn(
        path,
        `a person is asked twice in a row: at "${approval}", then at "${node.id}"`,
        `remove "${approval}", and put its title and show in this node's \`gate\``,
      )
    }
  }
  // In a workspace, files carry the data.
  if (plan.workspace) return
  const needed = new Set(drafts.flatMap(({ id, needs }) => (needs.length > 0 ? [id, ...needs] : [])))
  const effects = plan.nodes.filter((node) => needed.has(node.id) && resources.mayHaveEffect(node)).map(({ id }) => id)
  for (const draft of drafts) warnOfEmptyNeeds(draft, nodes, effects, report)
}

/** A rule that counts the calls of a tool which does not exist always passes. */
function warnOfUnknownTools(step: Step, path: Path, { environment }: Resources, report: Report): void {
  if (step.type !== 'agent' || step.rules === undefined || environment.catalogue === undefined) return
  const tools = environment.catalogue.tools.map(({ name }) => name)
  for (const [index, rule] of step.rules.entries()) {
    for (const field of ['if', 'require'] as const) {
      for (const name of unknownToolsIn(rule[field] ?? 'true', tools)) {
        const remedy = suggest(withServer(name, tools), tools) ?? 'correct the name'
        report.warn([...path, 'rules', index, field], `no tool is named "${name}"`, remedy)
      }
    }
  }
}

/** Reading a node inside `coalesce` does not make it optional. */
function warnOfForgottenJoin(node: PlanNode, nodes: Map<string, PlanNode>, report: Report): void {
  const fallenBackFrom = [...JSON.stringify(node).matchAll(/coalesce\(\s*nodes\.(\w+)\s*,/g)].map(([, id = '']) => id)
  for (const id of new Set(fallenBackFrom)) {
    const source = nodes.get(id)
    if (!node.required.includes(id) || (source?.if === undefined && !source?.branchedFrom.length)) continue
    report.warn(
      ['nodes', node.id],
      `"${node.id}" is skipped whenever "${id}" is, although it reads it in coalesce()`,
      `list "${id}" in \`optional\``,
    )
  }
}

function warnOfEmptyNeeds(draft: Draft, nodes: Map<string, PlanNode>, effects: string[], report: Report): void {
  const read = new Set([...keysRead(draft, 'nodes'), ...keysRead(draft, 'errors')])
  const state = new Set([...keysRead(draft, 'state'), ...Object.keys(draft.writes)])
  for (const [index, id] of draft.needs.entries()) {
    // Between two effects, the order is the purpose.
    if (effects.includes(draft.id) && effects.includes(id)) continue
    // A wait is timed from what it needs.
    if (draft.step.type === 'wait') continue
    const needed = nodes.get(id)
    if (
      !needed ||
      read.has(id) ||
      needed.checks.length > 0 ||
      holdsBack(needed) ||
      Object.keys(needed.writes).some((key) => state.has(key))
    )
      continue
    report.warn(
      ['nodes', draft.id, 'needs', index],
      `"${draft.id}" needs "${id}" but reads nothing from it`,
      'unless their order matters, remove it, and the two run side by side',
    )
  }
}

/** Such a node is there to be waited for. */
function holdsBack(node: PlanNode): boolean {
  return STEP_TRAITS[node.type].holdsBack || sendsBack(node)
}

function onlyGivesResult(node: PlanNode, resources: Resources): boolean {
  if (holdsBack(node) || Object.keys(node.writes).length > 0) return false
  const computes = stepsIn(node, []).every(
    ({ step }) => step.type === 'agent' || (!STEP_TRAITS[step.type].holdsBack && step.checks.length === 0),
  )
  const onlyReads = usesIn(node, []).every((use) => {
    if (use.kind !== 'tool') return use.kind === 'model'
    const tools = resources.toolsFor(use)
    return tools.length > 0 && tools.every(({ risk }) => risk === 'read')
  })
  return computes && onlyReads
}

function onlyApproves(step: Step | undefined): boolean {
  return step?.type === 'approval' && !step.schema && !step.gate?.approvers
}

function asksAtOnce(step: Step, resources: Resources): boolean {
  if (step.type === 'tool') return resources.mayBeIrreversible(step) && !resources.mayGoUnasked(step)
  return onlyApproves(step) && !step.gate
}
