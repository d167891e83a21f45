// How one trial of an eval is set up, answered and judged.

import { withoutItems } from '../compile/node-paths.js'
import type { Budget, Step } from '../compile/plan.js'
import { stepsIn } from '../compile/uses.js'
import type { Approval, Decision } from '../contract/approval.js'
import type { Effect } from '../contract/effect.js'
import type { EvalCase, ScriptedAnswer } from '../contract/eval.js'
import type { Program } from '../engine/program.js'
import { readsOf } from '../expression/reads.js'
import { parseCondition } from '../expression/template.js'
import { isRule } from '../rules/judge.js'
import { matchesGlob } from '../values/glob.js'
import { type Json, jsonCopy, own } from '../values/json.js'
import { whyUnmet } from './conditions.js'

export type Script = Pick<EvalCase, 'gates' | 'stubs' | 'signals'>
export type Allowance = Pick<Budget, 'usd' | 'tokens'>

const DEFAULT_STUB = { stubbed: true }

export function wordingsOf({ input = {}, rewordings = [] }: EvalCase): Json[] {
  return [input, ...rewordings]
}

function stepsOf({ graphs }: Program): Step[] {
  return Object.values(graphs).flatMap(({ nodes }) =>
    nodes.flatMap((node) => stepsIn(node, []).map(({ step }) => step)),
  )
}

export function withoutChecks(base: Program): Program {
  const program = jsonCopy(base)
  for (const step of stepsOf(program)) step.checks = []
  return program
}

/** The nodes' and the lessons' rules are left out. The operator's still guard whatever really runs. */
export function withoutRules(base: Program): Program {
  const program = jsonCopy(base)
  for (const step of stepsOf(program)) if (step.type === 'agent') delete step.rules
  return { ...program, policies: program.policies?.filter((policy) => !isRule(policy)), withoutRules: true }
}

/** A tool's own name comes before a glob. */
export function stubIn<Stub>(stubs: Record<string, Stub> = {}, tool: string): Stub | undefined {
  const pattern = Object.hasOwn(stubs, tool) ? tool : Object.keys(stubs).find((each) => matchesGlob(each, tool))
  return pattern === undefined ? undefined : stubs[pattern]
}

/** The tools that may be called to take back a call of `tool`: its own undo, and those of the nodes that call it. */
export function undoToolsOf(program: Program, tool: string): string[] {
  const ofNodes = stepsOf(program).map((step) => (step.type === 'tool' && step.tool === tool ? step.undo : undefined))
  return [own(program.tools, tool)?.undo, ...ofNodes].flatMap((undo) => undo?.tool ?? [])
}

/**
 * Stubs every tool that could change something, unless it is `live`, and any other that a script has a result for.
 * The undo of a stubbed tool is stubbed even if it is `live`, or it would really take back what never happened.
 */
export function withStubs(program: Program, scripts: Script[], live: string[]): Program {
  const entries = Object.values(program.tools).flatMap(({ name, risk }): [string, Json][] => {
    const given = scripts.map((script) => stubIn(script.stubs, name)).find((stub) => stub !== undefined)
    if (given !== undefined) return [[name, given]]
    return risk === 'read' || live.some((pattern) => matchesGlob(pattern, name)) ? [] : [[name, DEFAULT_STUB]]
  })
  const stubs = new Map(entries)
  for (const tool of stubs.keys()) {
    for (const undo of undoToolsOf(program, tool))
      if (!stubs.has(undo) && own(program.tools, undo)) stubs.set(undo, DEFAULT_STUB)
  }
  return { ...program, stubs: Object.fromEntries(stubs) }
}

/** Whether this gate stands before something that would really happen. A live tool could lie behind any review. */
export function guardsRealCall(program: Program, { tool, kind }: Approval): boolean {
  const isReal = (name: string): boolean =>
    own(program.tools, name) !== undefined && own(program.stubs ?? {}, name) === undefined
  if (tool !== null) return isReal(tool)
  return kind === 'review' && Object.values(program.tools).some(({ name, risk }) => risk !== 'read' && isReal(name))
}

type Occasion = { input: Json; asked: number; real: boolean }

function matches(answer: ScriptedAnswer, approval: Approval, { input, asked }: Occasion): boolean {
  const { node, tool, kind, if: condition } = answer
  const { args, show } = approval
  return (
    (kind === undefined || kind === approval.kind) &&
    (tool === undefined || (approval.tool !== null && matchesGlob(tool, approval.tool))) &&
    (node === undefined || [approval.node, withoutItems(approval.node)].some((path) => matchesGlob(node, path))) &&
    (condition === undefined || whyUnmet(condition, { input, args, show, asked }) === undefined)
  )
}

/**
 * The first scripted answer that matches and that the approval takes. Without one, only a plain yes to something that
 * will not really happen is given.
 */
export function answerFor(scripts: Script[], approval: Approval, occasion: Occasion): Decision {
  const { accepts } = approval
  const matching = scripts.flatMap(({ gates = [] }) => gates).filter((each) => matches(each, approval, occasion))
  const answer = matching.find(({ decision }) => accepts.includes(decision))
  if (answer !== undefined) {
    const { node, tool, kind, if: condition, ...decision } = answer
    return decision
  }
  const [unfit] = matching
  if (unfit !== undefined) {
    const comment = `The eval's script says "${unfit.decision}", but this approval takes ${accepts.join(', ')}.`
    return { decision: 'reject', comment }
  }
  const isYesOrNo =
    ['tool', 'repeat'].includes(approval.kind) || (approval.kind === 'review' && approval.schema === null)
  return isYesOrNo && accepts.includes('approve') && !occasion.real
    ? { decision: 'approve' }
    : { decision: 'reject', comment: "The eval's script has no answer to this." }
}

export function assertsOnEffects({ assert = [] }: EvalCase): boolean {
  return [assert].flat().some((source) => readsOf(parseCondition(source)).some(([variable]) => variable === 'effects'))
}

/** Why a run that succeeded does not pass, or undefined if it does. */
export function judgeOutput(
  { assert = [], expected = null }: EvalCase,
  input: Json,
  output: Json,
  made: Effect[] = [],
): string | undefined {
  const effects = made.map(({ node, tool, args, result, status }) => ({ node, tool, args, result, status }))
  return [assert]
    .flat()
    .map((source) => whyUnmet(source, { input, output, expected, effects }))
    .find((reason) => reason !== undefined)
}

/**
 * One of `shares` equal parts of what the eval has left, where that is less than the graph's own budget.
 * Undefined if nothing is left.
 */
export function allowanceOf(left: Allowance, shares: number, graph: Budget = {}): Allowance | undefined {
  const allowance: Allowance = {}
  for (const unit of ['usd', 'tokens'] as const) {
    const amount = left[unit]
    if (amount === undefined) continue
    const share = unit === 'tokens' ? Math.floor(amount / shares) : amount / shares
    if (share <= 0) return undefined
    allowance[unit] = Math.min(share, graph[unit] ?? Infinity)
  }
  return allowance
}
