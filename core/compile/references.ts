// Checks what a graph names outside itself: tools, models and other graphs.

import { ASK_USER, GRAPH_PREFIX, RUN_COMMAND } from '../loop/names.js'
import { isGlob } from '../values/glob.js'
import type { Path } from '../values/path.js'
import { DEFAULT_MODEL } from './checks.js'
import { GRAPH_NAME } from './format.js'
import { checkFunctionCalls } from './functions.js'
import { innermost, withoutItems } from './node-paths.js'
import type { Plan, PlanNode } from './plan.js'
import type { Report } from './report.js'
import type { Resources } from './resources.js'
import { checkUndo } from './undo.js'
import { stepsIn, type Use, usesIn, usesOf } from './uses.js'

const CHECKS = { tool: checkTool, model: checkModel, graph: checkGraph }

export function checkReferences(plan: Plan, resources: Resources, report: Report): void {
  const uses = plan.nodes.flatMap((node) => usesIn(node, ['nodes', node.id]))
  for (const use of uses) CHECKS[use.kind](use, resources, report)

  if (plan.learn?.into !== undefined) checkLearnInto(plan, plan.learn.into, resources, report)
  if (plan.budget?.usd !== undefined) checkPrices(uses, ['budget', 'usd'], resources, report)
  for (const { step, path } of plan.nodes.flatMap((node) => stepsIn(node, ['nodes', node.id]))) {
    checkFunctionCalls(step, path, resources, report)
    if (step.type === 'tool') checkUndo(step, path, resources, report)
    if (step.type !== 'agent' || step.limits.usd === undefined) continue
    checkPrices(usesIn(step, path), [...path, 'limits', 'usd'], resources, report)
  }
}

function checkTool(use: Use, resources: Resources, report: Report): void {
  const { name, by, path } = use
  const { catalogue } = resources.environment
  const [tool] = resources.toolsFor(use)
  if (name === ASK_USER) {
    report.error(path, `only an agent can call ${ASK_USER}`, 'use an approval node with a `schema`')
  } else if (name.startsWith(GRAPH_PREFIX)) {
    report.error(path, 'only an agent can call a graph as a tool', 'use a node of type graph')
  } else if (by !== 'agent' && isGlob(name)) {
    report.error(path, "only an agent's `tools` take globs", 'name one tool')
  } else if (catalogue && !tool && isGlob(name)) {
    report.error(path, `no tool matches "${name}"`, 'correct the pattern, or add the tools to belay.config.ts')
  } else if (catalogue && !tool && name === RUN_COMMAND) {
    report.error(path, 'the workers may run no commands', 'list the programs in `sandbox.commands` in belay.config.ts')
  } else if (catalogue && !tool) {
    const known = [...catalogue.tools.map((spec) => spec.name), ...(by === 'agent' ? [ASK_USER] : [])]
    report.unknown(path, 'tool', name, known, 'add it to `tools` or `mcp` in belay.config.ts')
  } else if (by === 'check' && tool && tool.risk !== 'read' && tool.risk !== 'reversible') {
    report.error(path, `a check runs unasked and often, and "${name}" is ${tool.risk}`, 'use a read or reversible tool')
  }
}

function checkModel({ name, path }: Use, resources: Resources, report: Report): void {
  const known = resources.environment.catalogue?.models.map((model) => model.name)
  if (!known || known.includes(name)) return
  if (name !== DEFAULT_MODEL) {
    report.unknown(path, 'model', name, known, 'add it to `models` in belay.config.ts')
    return
  }
  report.error(
    path,
    'unknown model "default": set BELAY_MODEL with OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY or OPENAI_BASE_URL, or `models.default` in belay.config.ts',
    known.length > 0 ? `or name one of ${known.join(', ')} in \`model\`` : 'then restart Belay',
  )
}

function checkGraph({ name, path }: Use, resources: Resources, report: Report): void {
  const { graphs, graphNames = [] } = resources.environment
  const wayBack = resources.reach([name]).get(resources.name)
  if (!GRAPH_NAME.test(name)) {
    report.error(path, `"${name}" is not a graph's name`, 'name each graph in full: `graph.` takes no globs')
  } else if (wayBack) {
    report.error(
      path,
      `a graph cannot run itself: ${[resources.name, ...wayBack].join(' → ')}`,
      'to repeat work, use a map or { back, max }',
    )
  } else if (graphs && !resources.subgraph(name)) {
    report.unknown(path, 'graph', name, graphNames, 'upload it first')
  }
}

/** `into` is a node's id, or a path such as `bugs.fix` into a subgraph. */
function checkLearnInto(root: Plan, into: string, resources: Resources, report: Report): void {
  const path = ['learn', 'into']
  let plan: Plan | undefined = root
  for (const id of withoutItems(into).split('.')) {
    if (plan === undefined) return
    const node: PlanNode | undefined = plan.nodes.find((each) => each.id === id)
    if (node === undefined) {
      const known = plan.nodes.map((each) => each.id)
      report.unknown(path, 'node', id, known, 'name the agent that is to be taught')
      return
    }
    const step = innermost(node)
    if (step.type === 'agent') return
    if (step.type !== 'graph') break
    plan = resources.subgraph(step.graph)?.plan
  }
  if (plan !== undefined && !report.incomplete)
    report.error(path, `"${into}" is not an agent`, 'only agents are taught')
}

function checkPrices(uses: Use[], path: Path, resources: Resources, report: Report): void {
  const used = new Set([
    ...uses.filter(({ kind }) => kind === 'model').map(({ name }) => name),
    ...resources.plansBehind(uses).flatMap((plan) => usesOf(plan).models),
  ])
  for (const { name, priced } of resources.environment.catalogue?.models ?? []) {
    if (priced || !used.has(name)) continue
    report.error(
      path,
      `\`usd\` needs a price, and the model "${name}" has none`,
      `set models.${name}.price in belay.config.ts, or limit \`tokens\` instead`,
    )
  }
}
