// A tool node's `undo`, and what a graph's `undo` would leave standing.

import { WORKSPACE_WRITERS } from '../loop/names.js'
import type { Path } from '../values/path.js'
import { compileArgs } from './checks.js'
import type { UndoDefinition } from './format.js'
import type { Plan, Step, ToolStep, UndoCall } from './plan.js'
import type { Report } from './report.js'
import type { Resources } from './resources.js'
import type { SourceSite } from './site.js'
import { stepsIn, usesIn } from './uses.js'

export const UNDO_VARIABLES = ['args', 'result']

/** An undo may run long after its graph has ended, when only the record of the call is at hand. */
export function compileUndo({ tool, args }: UndoDefinition, site: SourceSite): UndoCall {
  const remedy = "an undo sees only the call's `args` and `result`, so take the value from one of those"
  return { tool, args: compileArgs(args, site.at('args').confinedTo(UNDO_VARIABLES, remedy)) }
}

export function checkUndo(step: ToolStep, path: Path, resources: Resources, report: Report): void {
  if (step.undo === undefined) return
  if (resources.tool(step.tool)?.risk === 'read') {
    report.error(
      [...path, 'undo'],
      `"${step.tool}" is a read tool, so there is nothing to undo`,
      "leave `undo` out, or correct the tool's `risk` in belay.config.ts",
    )
  }
  if (resources.tool(step.undo.tool)?.risk === 'read') {
    report.error(
      [...path, 'undo', 'tool'],
      `"${step.undo.tool}" is a read tool, so it cannot undo anything`,
      'name a tool that takes the effect back, or correct its `risk` in belay.config.ts',
    )
  }
}

/** For a step of a graph that has `undo`. That covers the effects of its subgraphs, so their tool nodes count too. */
export function warnOfStandingEffects(step: Step, path: Path, resources: Resources, report: Report): void {
  const remedy = 'add `undo: { tool, args }` to the node, or to the tool in belay.config.ts'
  const cause = whyItStands(step, resources)
  if (cause !== undefined) report.warn(path, `${cause}, so its effect will stand when the graph is undone`, remedy)
  if (step.type !== 'graph') return
  for (const plan of resources.plansBehind(usesIn(step, path))) {
    const first = firstStanding(plan, resources)
    if (first !== undefined) report.warn(path, `${first}, so its effect will stand when the graph is undone`, remedy)
  }
}

function firstStanding({ name, nodes }: Plan, resources: Resources): string | undefined {
  for (const node of nodes) {
    for (const { step } of stepsIn(node, [])) {
      const cause = whyItStands(step, resources)
      if (cause !== undefined) return `at "${node.id}" in ${name}, ${cause}`
    }
  }
  return undefined
}

function whyItStands(step: Step, resources: Resources): string | undefined {
  const tool = step.type === 'tool' && step.undo === undefined ? resources.tool(step.tool) : undefined
  if (tool === undefined || tool.risk === 'read') return undefined
  if (tool.idempotent && WORKSPACE_WRITERS.includes(tool.name)) return undefined
  if (tool.undo === undefined) return `"${tool.name}" has no undo`
  return resources.tool(tool.undo.tool)
    ? undefined
    : `"${tool.name}" is undone by "${tool.undo.tool}", which no worker has`
}
