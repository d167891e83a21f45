// Compiles what a node does, apart from its place in the graph.

import type { Expression, Template } from '../expression/types.js'
import { BROWSER_SUBMIT } from '../loop/names.js'
import { schemaProblem } from '../schema/validate.js'
import { parseDuration } from '../values/duration.js'
import { isJsonObject, type Json, type JsonObject } from '../values/json.js'
import { compileArgs, compileCheck, DEFAULT_MODEL } from './checks.js'
import {
  type AgentDefinition,
  type GateDefinition,
  IDENTIFIER,
  type MapDefinition,
  type StepDefinition,
} from './format.js'
import { checkParams } from './params.js'
import type { AgentStep, GateTemplate, Handoff, Limits, MapStep, Step, ValueStep } from './plan.js'
import { compileRules } from './rules.js'
import type { SourceSite } from './site.js'
import { compileOnError, compileTarget } from './targets.js'
import { compileUndo } from './undo.js'

type Common = Omit<ValueStep, 'type' | 'value'>
type Particular<S extends Step = Step> = S extends Step ? Omit<S, keyof Common> : never

const DEFAULT_LIMITS: Limits = { turns: 20, attempts: 3, repeats: 3, toolFailures: 3 }
const DEFAULT_MAP_CONCURRENCY = 16
/** A step keeps its result for as long as what it reads of these stays the same. */
const TRACKED = ['input', 'nodes', 'errors', 'state', 'item', 'index']

/** All that `site` has found becomes the step's `reads`, so it has to come from `apart()` and have seen the `writes`. */
export function compileStep(definition: StepDefinition, site: SourceSite): Step {
  const onReject = 'onReject' in definition ? definition.onReject : undefined
  const gate = 'gate' in definition ? definition.gate : undefined
  const common = {
    description: definition.description,
    if: definition.if === undefined ? undefined : site.at('if').expression(definition.if),
    checks: (definition.checks ?? []).map((check, index) =>
      compileCheck(check, site.at('checks', index).seeing('output', 'calls')),
    ),
    attempts: definition.retry?.attempts,
    timeoutMs: parseDuration(definition.timeout),
    gate:
      gate &&
      compileGate(gate, definition.type === 'approval' ? site.at('gate') : site.at('gate').seeing('args', 'tool')),
    onError: compileOnError(definition.onError, site.at('onError').seeing('error')),
    onReject: onReject === undefined ? undefined : compileTarget(onReject, site.at('onReject').seeing('error')),
  }
  return { ...compileParticular(definition, site), ...common, reads: site.reads(TRACKED) }
}

export function checkSchema(schema: JsonObject | undefined, site: SourceSite): JsonObject | undefined {
  const problem = schema && schemaProblem(schema)
  if (problem) site.error(`bad schema: ${problem}`, 'write JSON Schema, draft-07 or later')
  return schema
}

/** Names become keys of plain objects, so those that every object inherits are refused. */
export function checkName(name: string, site: SourceSite, reserved: readonly string[] = []): void {
  if (!IDENTIFIER.test(name)) {
    site.error('this is not a valid name', 'use up to 100 letters, digits, "_" and "-", starting with a letter or "_"')
  } else if (reserved.includes(name) || name in Object.prototype) {
    site.error(`the name "${name}" is reserved`, 'choose another')
  }
}

/** Unlike an agent, a node does not read the answer, and would succeed on a form that came back with an error. */
function checkSubmit(args: Json | undefined, site: SourceSite): void {
  if (isJsonObject(args) && args.waitFor !== undefined) return
  site.error(`${BROWSER_SUBMIT} needs "waitFor" in a node`, 'give a text that the page shows only when it has worked')
}

function compileParticular(definition: StepDefinition, site: SourceSite): Particular {
  switch (definition.type) {
    case 'agent':
      return compileAgent(definition, site)
    case 'tool':
      if (definition.tool === BROWSER_SUBMIT) checkSubmit(definition.args, site.at('args'))
      return {
        type: 'tool',
        tool: definition.tool,
        args: compileArgs(definition.args, site.at('args')),
        undo: definition.undo && compileUndo(definition.undo, site.at('undo')),
      }
    case 'value':
      return { type: 'value', value: site.at('value').template(definition.value) }
    case 'code':
      return { type: 'code', function: definition.function, args: compileArgs(definition.args, site.at('args')) }
    case 'router':
      return {
        type: 'router',
        routes: definition.routes.map((route, index) => ({
          if: site.at('routes', index, 'if').expression(route.if),
          to: compileTarget(route.to, site.at('routes', index, 'to')),
        })),
        default: compileTarget(definition.default, site.at('default')),
      }
    case 'approval':
      return {
        type: 'approval',
        title: site.field('title', definition.title),
        show: site.field('show', definition.show),
        schema: checkSchema(definition.schema, site.at('schema')),
      }
    case 'map':
      return compileMap(definition, site)
    case 'graph': {
      const inputSite = site.at('input').apart()
      const input = inputSite.template(definition.input === undefined ? {} : definition.input)
      site.adopt(inputSite)
      return { type: 'graph', graph: definition.graph, input, routesFeedback: inputSite.reads(['feedback']).length > 0 }
    }
    case 'wait': {
      const given = [definition.for, definition.event].filter((field) => field !== undefined).length
      if (given === 2 || (given === 0 && !site.report.incomplete)) {
        site.error('a wait takes either `for` or `event`', 'to bound the wait for an event, use `timeout`')
      }
      if (definition.shared && definition.for !== undefined) {
        site.at('shared').error('`shared` belongs to a wait for an `event`', 'leave it out')
      }
      return {
        type: 'wait',
        for: site.field('for', definition.for),
        event: site.field('event', definition.event),
        shared: definition.shared || undefined,
      }
    }
  }
}

function compileGate(gate: GateDefinition, site: SourceSite): GateTemplate {
  return Object.fromEntries(Object.entries(gate).map(([field, value]) => [field, site.field(field, value)]))
}

function compileAgent(definition: AgentDefinition, site: SourceSite): Particular<AgentStep> {
  const handoffs = Object.entries(definition.handoffs ?? {}).map(([name, handoff]): [string, Handoff] => {
    const here = site.at('handoffs', name)
    checkName(name, here)
    return [name, { ...handoff, instructions: here.field('instructions', handoff.instructions) }]
  })
  return {
    type: 'agent',
    prompt: site.at('prompt').template(definition.prompt),
    instructions: site.field('instructions', definition.instructions),
    images: site.field('images', definition.images),
    files: site.field('files', definition.files),
    model: definition.model ?? DEFAULT_MODEL,
    params: checkParams(definition.params, site.at('params')),
    tools: definition.tools ?? [],
    schema: checkSchema(definition.schema, site.at('schema')),
    limits: { ...DEFAULT_LIMITS, ...definition.limits },
    memory: definition.memory,
    handoffs: Object.fromEntries(handoffs),
    reflect: definition.reflect ?? false,
    rules: compileRules(definition, site),
    readsCalls: site.reads(['calls']).length > 0,
  }
}

function compileMap(definition: MapDefinition, site: SourceSite): Particular<MapStep> {
  const over = compileOver(definition.over, site.at('over'))
  const bodySite = site.at('node').apart().seeing('item', 'index')
  const body = compileStep(definition.node, bodySite)
  for (const { target, path } of bodySite.found.targets) {
    if (target.kind === 'fail' || target.kind === 'escalate') continue
    site.report.error(path, "a map's body can only `fail` or `escalate`", 'put this target on the map itself')
  }
  // The body's `item` and `index` mean nothing outside it, and `over` already reads what they come from.
  site.adopt(bodySite, 'item', 'index')
  return {
    type: 'map',
    over,
    body,
    concurrency: definition.concurrency ?? DEFAULT_MAP_CONCURRENCY,
    tolerate: definition.tolerate ?? 0,
  }
}

function compileOver(over: string | Json[], site: SourceSite): Expression {
  if (typeof over === 'string') return site.expression(over)
  const faults = site.report.errors.length
  const expression = asExpression(site.template(over))
  if (site.report.errors.length === faults) site.check(expression)
  return expression
}

function asExpression(template: Template): Expression {
  if ('literal' in template) return JSON.stringify(template.literal)
  // The line break ends any comment.
  if ('expression' in template) return `(${template.expression}\n)`
  if ('list' in template) return `[${template.list.map(asExpression).join(', ')}]`
  if ('object' in template) {
    return `{${template.object.map(([key, value]) => `${JSON.stringify(key)}: ${asExpression(value)}`).join(', ')}}`
  }
  return `[${template.text.map((part) => asExpression(typeof part === 'string' ? { literal: part } : part)).join(', ')}].join()`
}
