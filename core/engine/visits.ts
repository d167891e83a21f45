// Decides whether a step keeps its result, takes up an interrupted visit, or runs again.

import type { PlanNode, Step } from '../compile/plan.js'
import { resolveRead } from '../expression/reads.js'
import type { Read, Scope } from '../expression/types.js'
import { digest } from '../values/digest.js'
import type { Json } from '../values/json.js'
import type { Correction } from './outcome.js'
import type { Visit } from './state.js'
import { STEP_TRAITS } from './step-types.js'
import type { Cursor } from './tree.js'

const digests = new WeakMap<object, string>()

/** A map's items often read one large value, which is then hashed only once. */
function digestOnce(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value === undefined ? [] : value
  const known = digests.get(value) ?? digest(value)
  digests.set(value, known)
  return [known]
}

export function digestReads(reads: Read[], scope: Scope): string {
  return digest(reads.map((read) => digestOnce(resolveRead(read, scope))))
}

/** A chain up to its first step that depends on another value. */
export function staticPart(read: Read): Read {
  const dynamic = read.findIndex(Array.isArray)
  return dynamic < 0 ? read : (read.slice(0, dynamic) as Read)
}

export function variesByItem(read: Read): boolean {
  return read[0] === 'item' || read[0] === 'index' || read.some((part) => Array.isArray(part) && variesByItem(part))
}

/** Whether the node may call a tool, in which case its result also depends on the files in the workspace. */
export function callsTools(node: PlanNode): boolean {
  const works = node.type === 'agent' ? node.tools.length > 0 : STEP_TRAITS[node.type].callsTools
  return works || node.checks.some((check) => check.kind === 'tool' || check.kind === 'command')
}

export function digestInputs(step: Step, salt: string, ...readDigests: string[]): string {
  return digest(digestOnce(step), salt, readDigests)
}

const itemFeedback = new WeakMap<Correction, Map<number, Json>>()

/** The feedback that a map or subgraph which was sent back has for the step inside it at `index`. */
function feedbackWithin(container: Step, correction: Correction | undefined, index?: number): Json | undefined {
  if (container.type === 'graph' && container.routesFeedback) return undefined
  if (correction?.items === undefined) return correction?.feedback
  const byIndex = itemFeedback.get(correction) ?? new Map(correction.items)
  itemFeedback.set(correction, byIndex)
  return index === undefined ? undefined : byIndex.get(index)
}

function correctionOf({ state, parent }: Cursor): Correction | undefined {
  const outer = parent?.state.visit
  const isNews = parent !== undefined && state.under !== outer?.serial
  const feedback = isNews ? feedbackWithin(parent.step, outer?.correction, state.index) : undefined
  return feedback === undefined ? state.correction : { feedback }
}

/** The step's next start, or undefined if it keeps the outcome that it has. */
export function nextVisit(cursor: Cursor, inputs: string, salt: string): Visit | undefined {
  const { visit: last, outcome, inherited } = cursor.state
  const correction = correctionOf(cursor)
  const ranOn = outcome?.status === 'skipped' ? outcome.inputs : last && (last.inputs ?? inputs)
  if (ranOn === inputs && correction === undefined) return last && !outcome ? { ...last, inputs, salt } : undefined

  // Feedback that an unfinished visit never worked in is still owed.
  const owed = correction ?? (outcome === undefined ? last?.correction : undefined)
  // A fork redoes its source's visit rather than adding one, so the same call is found in the journal.
  const before: Partial<Visit> = last && inherited ? { serial: last.serial - 1 } : (last ?? {})
  const { number = 0, serial = 0, feedback = null } = before
  return {
    number: number + 1,
    serial: serial + 1,
    round: 0,
    inputs,
    salt,
    feedback: owed?.feedback ?? feedback,
    correction: owed,
    remade: owed?.afterUndo ? digest(last?.remade ?? null, serial) : last?.remade,
  }
}

function mergeFeedback(parts: Json[]): Json {
  if (parts.length === 1) return parts[0] ?? null
  return parts.every((part) => typeof part === 'string') ? parts.join('\n\n') : parts
}

/** Several senders' corrections for one target, as one. */
export function mergeCorrections(corrections: Correction[]): Correction {
  const feedback = corrections.flatMap((each) => (each.feedback === undefined ? [] : [each.feedback]))
  if (corrections.every((each) => each.items === undefined)) {
    return feedback.length === 0 ? {} : { feedback: mergeFeedback(feedback) }
  }
  const byIndex = new Map<number, Json[]>()
  for (const [index, part] of corrections.flatMap((each) => each.items ?? [])) {
    byIndex.set(index, [...(byIndex.get(index) ?? []), part])
  }
  return { items: [...byIndex].map(([index, parts]) => [index, mergeFeedback(parts)]) }
}
