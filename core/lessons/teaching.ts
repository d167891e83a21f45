// Writes lessons into a program, so that the engine needs to know nothing of them.

import { innermost, locate } from '../compile/node-paths.js'
import type { Step } from '../compile/plan.js'
import type { Problem } from '../compile/report.js'
import { suggest } from '../compile/suggest.js'
import type { Lesson } from '../contract/lesson.js'
import type { Policy } from '../contract/tool.js'
import { type Program, planOf } from '../engine/program.js'
import { conditionProblems } from '../evals/conditions.js'
import { distinctReads, readsOf } from '../expression/reads.js'
import { parseCondition } from '../expression/template.js'
import type { Template } from '../expression/types.js'
import { isRule, labelOf, RULE_VARIABLES } from '../rules/judge.js'
import { matchesGlob } from '../values/glob.js'
import { asText, jsonCopy } from '../values/json.js'

export type LessonContent = Pick<Lesson, 'rule' | 'check' | 'deny'> & Partial<Pick<Lesson, 'rules'>>
export type Teachable = LessonContent & Pick<Lesson, 'id' | 'node'>

/** For the rules of one node together. */
export const MAX_RULES_LENGTH = 4000

const HEADING = 'Lessons from earlier runs:'

/** A lesson's `rule` is a sentence for the model, unlike its `rules`. Whatever it holds, it is never evaluated. */
function withLessonTexts(instructions: Template | undefined, rules: string[]): Template {
  const section = [HEADING, ...rules.map((rule) => `- ${rule.replace(/\s+/g, ' ')}`)].join('\n')
  if (instructions === undefined) return { literal: section }
  const text = `\n\n${section}`
  if ('literal' in instructions) return { literal: asText(instructions.literal) + text }
  if ('expression' in instructions) return { text: [instructions, text] }
  if ('text' in instructions) return { text: [...instructions.text, text] }
  return { list: [instructions, { literal: section }] }
}

function addLessonTexts(step: Step, rules: string[]): void {
  if (step.type !== 'agent') return
  for (const handoff of Object.values(step.handoffs)) {
    if (handoff.instructions !== undefined) handoff.instructions = withLessonTexts(handoff.instructions, rules)
  }
  step.instructions = withLessonTexts(step.instructions, rules)
}

/** Gives the check's index. */
function addCheck(step: Step, assert: string, expected: string): number {
  step.reads = distinctReads([...step.reads, ...readsOf(assert).filter(([variable]) => variable === 'input')])
  if (step.type === 'map') return addCheck(step.body, assert, expected)
  return step.checks.push({ kind: 'assert', assert, expected: { literal: expected } }) - 1
}

/** The fields are picked by name, so that nothing in a stored lesson can make a policy that allows a call. */
function policiesOf({ rule, deny, rules = [] }: LessonContent): Policy[] {
  const required = rules.map(({ tool, require, expected = rule, name, if: condition }) =>
    jsonCopy({ tool, require, expected, name, if: condition }),
  )
  if (deny === null) return required
  return [{ tool: deny.tool, ...(deny.if === undefined ? {} : { if: deny.if }), deny: rule }, ...required]
}

/** A lesson's `deny` and `rules` hold for the whole run, and so also when its node is gone. */
export function teach(base: Program, lessons: Teachable[]): Program {
  if (lessons.length === 0) return base
  const program = jsonCopy(base)
  const rules = new Map<Step, string[]>()
  program.lessons = lessons.flatMap((lesson) => {
    const { id, node: path, rule, check } = lesson
    const names = policiesOf(lesson)
      .filter(isRule)
      .map((each) => labelOf(each).name)
    const pinned = { id, node: path, ...(names.length > 0 && { rules: names }) }
    const node = locate(program, path)?.node
    if (node === undefined) return policiesOf(lesson).length === 0 ? [] : [pinned]
    const step = innermost(node)
    rules.set(step, [...(rules.get(step) ?? []), rule])
    if (check === null) return [pinned]
    return [{ ...pinned, check: addCheck(node, parseCondition(check.assert), check.expected ?? rule) }]
  })
  for (const [step, texts] of rules) addLessonTexts(step, texts)
  return { ...program, policies: [...(base.policies ?? []), ...lessons.flatMap(policiesOf)] }
}

/** Why a lesson would have no effect on its node. */
export function whyInactive(program: Program, lesson: Omit<Teachable, 'id'>): string | undefined {
  const { node: path, check } = lesson
  const node = locate(program, path)?.node
  if (node === undefined) return `${program.root} has no node "${path}"`
  if (innermost(node).type === 'agent' || check !== null || policiesOf(lesson).length > 0) return undefined
  return `"${path}" is not an agent, so a lesson for it needs a check or a deny rule`
}

export function lessonProblems(program: Program, lesson: Omit<Teachable, 'id'>): Problem[] {
  const { node, check, deny, rules = [] } = lesson
  const problems = [
    ...conditionProblems('check.assert', check?.assert, ['output', 'input']),
    ...conditionProblems('deny.if', deny?.if, ['args', 'tool', 'caller']),
    ...rules.flatMap((each, index) => [
      ...conditionProblems(`rules[${index}].require`, each.require, RULE_VARIABLES),
      ...conditionProblems(`rules[${index}].if`, each.if, RULE_VARIABLES),
    ]),
  ]
  const inactive = whyInactive(program, lesson)
  const ids = planOf(program, program.root).nodes.map(({ id }) => id)
  if (inactive !== undefined) {
    problems.push({ path: 'node', message: inactive, remedy: ids.includes(node) ? undefined : suggest(node, ids) })
  }
  const tools = Object.keys(program.tools)
  const guarded = rules.map(({ tool }, index) => ({ tool, path: `rules[${index}].tool` }))
  if (deny !== null) guarded.unshift({ tool: deny.tool, path: 'deny.tool' })
  for (const { tool, path } of guarded) {
    if (tools.some((name) => matchesGlob(tool, name))) continue
    problems.push({ path, message: `${program.root} uses no tool "${tool}"`, remedy: suggest(tool, tools) })
  }
  return problems
}
