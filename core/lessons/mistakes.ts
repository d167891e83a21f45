// What went wrong in a run, and which agent could have done better.

import { innermost, locate, stepAt, withoutItems } from '../compile/node-paths.js'
import type { PlanNode } from '../compile/plan.js'
import type { MISTAKE_KINDS } from '../contract/lesson.js'
import { type Program, planOf } from '../engine/program.js'
import type { Failure, FailureCode, Layer } from '../errors/failure.js'
import { isDecision, type TimedEvent } from '../stats/facts.js'
import { stopsIn } from '../stats/rule-facts.js'
import { digest } from '../values/digest.js'
import { asText, type Json } from '../values/json.js'
import { abridge } from '../values/text.js'

export type Mistake = {
  /** The same for the same mistake in any run of the graph. */
  signature: string
  kind: (typeof MISTAKE_KINDS)[number]
  node: string
  layer: Layer
  summary: string
  /** Absent if the graph does not learn, or nothing could be taught. `plainRule` serves if the model has no rule. */
  teach?: { node: string; model: string; plainRule: string }
}

type Found = Omit<Mistake, 'teach'> & { plainRule?: string }

const QUOTE_LENGTH = 600
const MOST_PER_RUN = 20
/** No instruction would have prevented these. */
const UNTEACHABLE: FailureCode[] = ['model_failed', 'terminated']

const quote = (value: Json | undefined): string => abridge(asText(value ?? null), QUOTE_LENGTH)

/** Texts that differ only in case, spacing and punctuation give the same. */
export function gist(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()
}

/** What a failure of a lesson's own check counts as. */
export function signatureOfLesson(id: string): string {
  return `lesson:${id}`
}

function missedCheck(program: Program, path: string, { data }: TimedEvent): Found {
  const node = withoutItems(path)
  const lesson = program.lessons?.find((each) => each.node === node && each.check === data.check)
  // By its definition, since its index changes between versions and its wording may depend on the input.
  const { expected, saw, fence, ...test } = stepAt(program, path)?.checks[Number(data.check)] ?? {}
  const found = {
    kind: 'check',
    node,
    layer: 'loop',
    summary: `${quote(data.failed)} Expected: ${quote(data.expected)}. Saw: ${quote(data.saw)}`,
  } as const
  if (lesson !== undefined) return { ...found, signature: signatureOfLesson(lesson.id) }
  const plainRule = `Before you reply, make sure of this: ${quote(data.expected)}`
  return { ...found, signature: digest('check', node, test), plainRule }
}

/** A call that a lesson's own rule stops is that lesson's mistake, made again. */
function brokenRules(program: Program, path: string, event: TimedEvent): Found[] {
  const node = withoutItems(path)
  const { tool, input } = event.data
  return stopsIn(event).map(({ name, expected }) => {
    const summary = `A rule stopped a call to ${quote(tool)}. Expected: ${quote(expected)}. Saw: ${quote(input)}`
    const found = { kind: 'rule', node, layer: 'harness', summary } as const
    const lesson = program.lessons?.find(({ rules }) => rules?.includes(name))
    if (lesson !== undefined) return { ...found, signature: signatureOfLesson(lesson.id) }
    const plainRule = `Before you call ${quote(tool)}, make sure of this: ${quote(expected)}`
    return { ...found, signature: digest('rule', node, tool, name), plainRule }
  })
}

function objection(path: string, { data }: TimedEvent): Found[] {
  const { decision, comment } = data
  if ((decision !== 'reject' && decision !== 'edit') || typeof comment !== 'string' || gist(comment) === '') return []
  const node = withoutItems(path)
  const what = decision === 'reject' ? 'rejected this' : `changed the arguments to ${quote(data.args)}`
  return [
    {
      signature: digest('objection', node, gist(comment)),
      kind: decision === 'reject' ? 'rejection' : 'edit',
      node,
      layer: 'graph',
      summary: `A person ${what}, and said: ${quote(comment)}`,
      plainRule: `A reviewer asked for this: ${quote(comment)}`,
    },
  ]
}

/** A failure that only follows from a failed check, a broken rule or an objection is no second mistake. */
function runFailure({ code, layer, node: path, reason, message }: Failure, earlier: Found[]): Found[] {
  if (path === null || UNTEACHABLE.includes(code)) return []
  const node = withoutItems(path)
  const follows = ['check_failed', 'stuck', 'rejected', 'max_rounds'].includes(code)
  const isCause = (mistake: Found): boolean => follows || (code === 'denied' && mistake.kind === 'rule')
  if (earlier.some((mistake) => mistake.node === node && isCause(mistake))) return []
  const summary = `The run failed with ${code}: ${quote(message)}`
  const plainRule = `An earlier run failed like this, so avoid it: ${quote(message)}`
  return [
    { signature: digest('failure', node, code, reason ?? null), kind: 'failure', node, layer, summary, plainRule },
  ]
}

/** The node itself if it is an agent, else the one that it sends work back to, else the nearest upstream. */
function responsibleAgent(program: Program, path: string): string | undefined {
  const located = locate(program, path)
  if (located === undefined) return undefined
  const { plan, node, prefix } = located
  const candidates = new Set<PlanNode>([node])
  for (const candidate of candidates) {
    if (innermost(candidate).type === 'agent') return prefix + candidate.id
    const back = candidate.onReject?.kind === 'back' ? [candidate.onReject.node] : []
    for (const id of [...back, ...candidate.required, ...candidate.optional, ...candidate.branchedFrom]) {
      const upstream = plan.nodes.find((each) => each.id === id)
      if (upstream !== undefined) candidates.add(upstream)
    }
  }
  return undefined
}

function withAgentToTeach(program: Program, { plainRule, ...mistake }: Found): Mistake {
  const { learn } = planOf(program, program.root)
  const node = learn && responsibleAgent(program, learn.into ?? mistake.node)
  const located = node === undefined ? undefined : locate(program, node)
  const step = located && innermost(located.node)
  if (plainRule === undefined || node === undefined || step?.type !== 'agent') return mistake
  return { ...mistake, teach: { node, model: step.model, plainRule } }
}

/** Each distinct mistake once, in the order in which they were made. */
export function mistakesOf(program: Program, events: TimedEvent[]): Mistake[] {
  const found = new Map<string, Found>()
  const madeAt = (event: TimedEvent): Found[] => {
    const { type, node, data } = event
    if (type === 'run.failed' && data.error) return runFailure(data.error as Failure, [...found.values()])
    if (node === null) return []
    if (type === 'check.failed') return [missedCheck(program, node, event)]
    if (type === 'tool.denied') return brokenRules(program, node, event)
    return isDecision(event) ? objection(node, event) : []
  }
  for (const event of events) {
    for (const mistake of madeAt(event)) if (!found.has(mistake.signature)) found.set(mistake.signature, mistake)
  }
  return [...found.values()].slice(0, MOST_PER_RUN).map((mistake) => withAgentToTeach(program, mistake))
}
