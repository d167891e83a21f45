// Goes through every template and expression of a step, and gives the type of its output.

import type { Template } from '../../expression/types.js'
import { isGlob } from '../../values/glob.js'
import type { JsonObject } from '../../values/json.js'
import type { AgentStep, Check, MapStep, Step, Target, ToolStep } from '../plan.js'
import { typeFromSchema } from './from-schema.js'
import { at, excusing, inferTemplate, type Site, seeing } from './infer.js'
import type { Signatures } from './signatures.js'
import { ANY, BOOL, enumOf, itemOf, LIST, listOf, NULL, NUMBER, orNull, STRING, type Type, tentative } from './type.js'
import { CALLS, decisionOn, FAILURE } from './variables.js'

export type StepTypes = {
  output: Type
  /** Of the list that a map goes over. */
  item?: Type
}

export function typeStep(step: Step, outer: Site, signatures: Signatures): StepTypes {
  // A graph that switches this step off, or provides for its failure, may work although the step never does.
  const site = excusing(outer, step.if === 'false' || step.onError.some(({ to }) => to.kind !== 'fail'))
  checkCondition(step.if, at(site, 'if'), signatures)
  const { output, item, args = ANY } = typeWork(step, site, signatures)
  for (const [index, check] of step.checks.entries())
    typeCheck(check, seeing(at(site, 'checks', index), { output, calls: CALLS }), signatures)
  typeFields(step.gate ?? {}, seeing(at(site, 'gate'), { args, tool: STRING }))
  for (const [index, route] of step.onError.entries())
    checkCondition(route.if, seeing(at(outer, 'onError', index, 'if'), { error: FAILURE }), signatures)

  // A person may answer an escalation with any output, unless the step has a schema or routes to choose from.
  const escalates = [step.onReject, ...step.onError.map(({ to }) => to)].some((to) => to?.kind === 'escalate')
  const isBound = step.type === 'router' || (step.type === 'agent' && step.schema !== undefined)
  return { output: tentative(output, escalates && !isBound), item }
}

export function typeFields(templates: Record<string, Template | undefined>, site: Site): void {
  for (const [name, template] of Object.entries(templates)) if (template) inferTemplate(template, at(site, name))
}

function checkCondition(expression: string | undefined, site: Site, signatures: Signatures): void {
  if (expression !== undefined) signatures.pass({ expression }, BOOL, 'a condition', site)
}

function typeWork(step: Step, site: Site, signatures: Signatures): StepTypes & { args?: Type } {
  switch (step.type) {
    case 'value':
      return { output: inferTemplate(step.value, at(site, 'value')) }
    case 'agent':
      typeRules(step, site, signatures)
      return { output: typeAgent(step, site) }
    case 'tool':
      return typeTool(step, site, signatures)
    case 'router':
      for (const [index, route] of step.routes.entries())
        checkCondition(route.if, at(site, 'routes', index, 'if'), signatures)
      return { output: enumOf([...[...step.routes.map(({ to }) => to), step.default].flatMap(nodeOf), 'end']) }
    case 'approval':
      typeFields({ title: step.title, show: step.show }, site)
      return { output: decisionOn(typeFromSchema(step.schema)) }
    case 'map':
      return typeMap(step, site, signatures)
    case 'graph': {
      const { input, output } = signatures.ofGraph(step.graph)
      signatures.pass(step.input, input, step.graph, at(site, 'input'))
      return { output }
    }
    case 'wait':
      typeFields({ for: step.for, event: step.event }, site)
      return { output: step.for ? NULL : ANY }
    case 'code':
      typeFields({ args: step.args }, site)
      return { output: ANY }
  }
}

const nodeOf = (target: Target): string[] => ('node' in target ? [target.node] : [])

function typeAgent({ prompt, instructions, images, files, handoffs, schema }: AgentStep, site: Site): Type {
  typeFields({ prompt, instructions, images, files }, site)
  for (const [name, handoff] of Object.entries(handoffs))
    typeFields({ instructions: handoff.instructions }, at(site, 'handoffs', name))
  return schema ? typeFromSchema(schema, wordsIn({ prompt, instructions, handoffs, schema } as JsonObject)) : STRING
}

function typeRules({ rules = [] }: AgentStep, site: Site, signatures: Signatures): void {
  for (const [index, rule] of rules.entries()) {
    // A rule sees the arguments as the tool's schema has transformed them.
    const args = isGlob(rule.tool) ? ANY : tentative(signatures.ofTool(rule.tool).input)
    const here = seeing(at(site, 'rules', index), { args, tool: STRING, calls: ANY, caller: ANY })
    checkCondition(rule.if, at(here, 'if'), signatures)
    checkCondition(rule.require, at(here, 'require'), signatures)
  }
}

function wordsIn(told: JsonObject): Set<string> {
  return new Set(
    JSON.stringify(told)
      .replace(/\\./g, ' ')
      .match(/[\p{L}\p{N}_$-]+/gu),
  )
}

function typeTool({ tool, args, undo }: ToolStep, site: Site, signatures: Signatures): StepTypes & { args: Type } {
  const { input, output } = signatures.ofTool(tool)
  const given = signatures.pass(args, input, tool, at(site, 'args'))
  if (undo) {
    // An undo sees the arguments that ran: a person may have edited them, and the tool's schema transformed them.
    const inUndo = seeing(at(site, 'undo', 'args'), { args: tentative(input), result: orNull(output) })
    signatures.pass(undo.args, signatures.ofTool(undo.tool).input, undo.tool, inUndo)
  }
  return { output, args: given }
}

function typeMap({ over, body, tolerate }: MapStep, site: Site, signatures: Signatures): StepTypes {
  const item = itemOf(signatures.pass({ expression: over }, LIST, '`over`', at(site, 'over')))
  const inBody = excusing(seeing(at(site, 'node'), { item, index: NUMBER }), tolerate > 0)
  const { output } = typeStep(body, inBody, signatures)
  const result = tolerate > 0 || body.if !== undefined ? orNull(output) : output
  return { output: listOf(tentative(result, item.tentative === true)), item }
}

function typeCheck(check: Check, site: Site, signatures: Signatures): void {
  let judged = site
  if (check.kind === 'tool') {
    const { input, output } = signatures.ofTool(check.tool)
    signatures.pass(check.args, input, check.tool, at(site, 'args'))
    judged = seeing(site, { result: output })
  }
  if (check.kind === 'code') typeFields({ args: check.args }, site)
  if (check.kind === 'command') typeFields({ command: check.argv }, site)
  if (check.kind === 'judge') typeFields({ judge: check.rubric }, site)
  if ('assert' in check) checkCondition(check.assert, at(judged, 'assert'), signatures)
  // If one of these fails, its default is shown.
  typeFields({ expected: check.expected, saw: check.saw, fence: check.fence }, excusing(judged))
}
