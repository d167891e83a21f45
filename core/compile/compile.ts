// Turns a graph's file into a plan. The passes are: read the text (source.ts), check its shape (shape.ts), compile each
// node by itself (nodes.ts), work out the edges (wiring.ts), and check the whole (references.ts, ordering.ts, types/).
// A pass goes on after a fault where it can, so that one upload reports them all.

import { digest } from '../values/digest.js'
import { parseDuration } from '../values/duration.js'
import { isJsonObject, type Json, type JsonObject, own } from '../values/json.js'
import { prepareChat } from './chat.js'
import {
  GRAPH_NAME,
  GRAPH_NAME_HINT,
  type GraphDefinition,
  MCP_TOOLS,
  type NodeDefinition,
  SERVED_ON,
  UNDO_OCCASIONS,
} from './format.js'
import { LIMITS } from './limits.js'
import { compileNode } from './nodes.js'
import { checkOrdering } from './ordering.js'
import type { Plan } from './plan.js'
import { checkReferences } from './references.js'
import { type Problem, Report } from './report.js'
import { type Environment, Resources } from './resources.js'
import { readShape } from './shape.js'
import { type Declared, SourceSite } from './site.js'
import { readSource } from './source.js'
import { checkName, checkSchema } from './steps.js'
import { checkTypes } from './types/graph.js'
import { warn } from './warnings.js'
import { wire } from './wiring.js'

export type { Environment, Problem }
export type Compiled =
  | { ok: true; plan: Plan; definition: JsonObject; version: string; warnings: Problem[] }
  | { ok: false; errors: Problem[]; warnings: Problem[] }

/** Stands in for a node that could not be read, so that references to it are not reported as well. */
const UNREADABLE_NODE: NodeDefinition = { type: 'value', value: null }

/** `source` is YAML or JSON text, or parsed JSON. Bad input never throws. */
export function compileGraph(source: string | Json, environment: Environment): Compiled {
  const file = readSource(source)
  if ('errors' in file) return { ok: false, errors: file.errors, warnings: [] }
  const report = new Report(file.lineOf)
  const { value } = file
  if (!isJsonObject(value)) {
    report.error([], 'a graph is a mapping with `name` and `nodes`', 'see docs/graphs.md for an example')
    return { ok: false, errors: report.errors, warnings: [] }
  }

  const built = build(value, environment, report)
  const [errors, warnings] = [byLine(report.errors), byLine(report.warnings)]
  if (!built || errors.length > 0) return { ok: false, errors, warnings }
  // The text, not the value, is hashed: the order of a mapping's keys shows in prompts and results.
  const text = JSON.stringify(built)
  return {
    ok: true,
    plan: JSON.parse(text),
    definition: { name: built.name, ...value },
    version: digest(text),
    warnings,
  }
}

function byLine(problems: Problem[]): Problem[] {
  return problems.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0))
}

function build(file: JsonObject, environment: Environment, report: Report): Plan | undefined {
  const declared = declaredIn(file)
  if (declared.nodes.size > LIMITS.nodes) {
    report.error(['nodes'], `a graph may have ${LIMITS.nodes} nodes at most`, 'use a map, or split it into subgraphs')
    return undefined
  }
  const definition = readShape(file, report)
  if (isJsonObject(file.nodes) && declared.nodes.size === 0)
    report.error(['nodes'], 'the graph has no nodes', 'add one')
  const name = nameOf(file, environment, report)
  const root = new SourceSite(report, declared, [], ['input', 'run'])
  const inGraph = root.seeing('nodes', 'errors', 'state')

  for (const key of declared.state) checkName(key, root.at('state', key))
  const drafts = [...declared.nodes].map((id) => {
    const site = inGraph.at('nodes', id).apart().seeing('visit', 'feedback')
    return compileNode(id, own(definition.nodes, id) ?? UNREADABLE_NODE, definition.state, site)
  })
  const wired = wire(drafts, definition.state, report)
  const outputSite = inGraph.apart()
  const output = outputSite.field('output', definition.output)
  const plan: Plan = { name, ...settingsOf(definition, root), state: wired.state, nodes: wired.nodes, output }

  if (plan.serve?.includes('mcp') && Object.values(MCP_TOOLS).includes(name))
    report.error(['name'], `/mcp has a tool of its own named "${name}"`, 'choose another name')

  const resources = new Resources(name, environment)
  checkReferences(plan, resources, report)
  if (wired.ancestry.cycles.length === 0) {
    checkOrdering(wired, drafts, resources, report)
    if (environment.checksTypes !== false && !report.incomplete) checkTypes(plan, drafts, resources, report)
  }
  prepareChat(plan, drafts, report)
  warn(plan, drafts, outputSite.found, resources, report)
  return plan
}

function declaredIn({ nodes, state }: JsonObject): Declared {
  const entries = isJsonObject(nodes) ? Object.entries(nodes) : []
  return {
    nodes: new Set(entries.map(([id]) => id)),
    maps: new Set(entries.filter(([, node]) => isJsonObject(node) && node.type === 'map').map(([id]) => id)),
    state: new Set(isJsonObject(state) ? Object.keys(state) : []),
  }
}

function nameOf({ name: written }: JsonObject, { name: expected }: Environment, report: Report): string {
  if (typeof written === 'string' && expected !== undefined && written !== expected) {
    report.error(
      ['name'],
      `the graph is named "${written}" but is being saved as "${expected}"`,
      'make them match, or leave `name` out',
    )
  } else if (written === undefined && expected === undefined) {
    report.error(['name'], '`name` is required', 'add `name`')
  } else if (expected !== undefined && !GRAPH_NAME.test(expected)) {
    report.error(['name'], `${JSON.stringify(expected)} is not valid here`, GRAPH_NAME_HINT)
  }
  const name = expected ?? (typeof written === 'string' ? written : '')
  // The name is the workflow type, and for one of these Temporal would call the method that every object inherits.
  if (name in Object.prototype) report.error(['name'], `"${name}" is reserved`, 'choose another name')
  return name
}

function settingsOf(definition: GraphDefinition, root: SourceSite): Omit<Plan, 'name' | 'state' | 'nodes' | 'output'> {
  const { description, input, budget, concurrency, workspace, undo = [], notes, learn } = definition
  const occasions = UNDO_OCCASIONS.filter((occasion) => [undo].flat().includes(occasion))
  const served = SERVED_ON.filter((route) => [definition.serve].flat().includes(route))
  if (workspace?.ref !== undefined && workspace.repo === undefined) {
    root.at('workspace', 'ref').error('`ref` names a commit of `repo`, which is missing', 'add `repo`')
  }
  return {
    description,
    input: checkSchema(input, root.at('input')),
    budget: budget && { usd: budget.usd, tokens: budget.tokens, timeMs: parseDuration(budget.time) },
    concurrency,
    workspace: workspace && {
      repo: root.at('workspace').field('repo', workspace.repo),
      ref: root.at('workspace').field('ref', workspace.ref),
      write: workspace.write,
    },
    undo: occasions.length > 0 ? occasions : undefined,
    notes,
    serve: served.length > 0 ? served : undefined,
    learn: learn === true ? {} : learn || undefined,
  }
}
