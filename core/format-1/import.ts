// Works out the state of a run of format 1, by going through its events in order and looking up the results.

import { type Correction, nextOf } from '../engine/outcome.js'
import type { Program } from '../engine/program.js'
import type { StepState } from '../engine/state.js'
import { type Cursor, childOf, rootOf } from '../engine/tree.js'
import { mergeCorrections } from '../engine/visits.js'
import { digest } from '../values/digest.js'
import { type Subject, subjectsByEventId } from './event-ids.js'
import { lineOf, placeAt, stepsByKey } from './keys.js'
import {
  escalate,
  finish,
  inherit,
  markFailures,
  meetsAgain,
  offerCall,
  skip,
  startVisit,
  takeUp,
  withdrawSendBack,
} from './step-changes.js'
import type { OldEscalation, OldEvent, OldRun } from './stored.js'

type Imported = {
  /** The nodes of the run's graph. A run that had not begun has none. */
  steps: Record<string, StepState>
  /** By approval id, the subjects under which escalations are looked for now. */
  subjects: Map<string, string>
}

/** Leaves out the steps of which nothing is known. */
function pruned(steps: Record<string, StepState> = {}): Record<string, StepState> {
  const known = Object.entries(steps).flatMap(([name, { children, ...step }]): [string, StepState][] => {
    const inside = pruned(children)
    if (Object.keys(inside).length > 0) return [[name, { ...step, children: inside }]]
    return (step.visit ?? step.outcome ?? step.correction) === undefined ? [] : [[name, step]]
  })
  return Object.fromEntries(known)
}

class Importer {
  private readonly root: Cursor
  private readonly steps: Map<string, Cursor>
  private readonly escalations: Map<string, OldEscalation>
  /** The step that each path last stood for. */
  private readonly byPath = new Map<string, Cursor>()
  /** The steps that were at work in the run's present attempt, each with the time at which its own attempt began. */
  private readonly atWork = new Map<StepState, number>()
  /** The steps whose send-back has not taken effect. */
  private readonly sending = new Set<Cursor>()
  /** By target, what the send-backs ask that are taking effect together. */
  private readonly asked = new Map<StepState, Correction[]>()
  /** By step, the escalations that it may yet look for, with their new subjects. */
  private readonly sought = new Map<StepState, [id: string, subject: string][]>()
  private pausedMs = 0
  private pausedAt?: number

  constructor(
    program: Program,
    private readonly run: OldRun,
  ) {
    this.root = rootOf(program, { phase: 'pending' })
    this.steps = stepsByKey(this.root, [...run.keys, ...run.results.map(({ key }) => key)])
    this.escalations = new Map(run.escalations.map((escalation) => [escalation.id, escalation]))
  }

  import(): Imported {
    for (const result of this.run.results) {
      const cursor = this.steps.get(result.key)
      if (result.inherited && cursor !== undefined) inherit(cursor, result)
    }
    const subjects = subjectsByEventId(this.run, this.steps)
    for (const event of this.run.events) {
      if (event.type !== 'node.sent_back') this.asked.clear()
      const subject = subjects.get(event.id ?? '')
      if (subject === undefined) this.apply(event)
      else this.applyTo(subject, event)
    }
    for (const sender of this.sending) withdrawSendBack(sender)
    for (const cursor of this.steps.values()) this.conclude(cursor)
    return { steps: pruned(this.root.state.children), subjects: new Map([...this.sought.values()].flat()) }
  }

  /** A time on the steps' clocks, which stand still while the run is paused. */
  private clockAt(time: number): number {
    return (this.pausedAt ?? time) - this.pausedMs
  }

  private applyTo({ cursor, round = 0, result }: Subject, { type, node, data, at }: OldEvent): void {
    const { state } = cursor
    placeAt(cursor, node ?? '')
    this.byPath.set(node ?? '', cursor)
    // No start was recorded for an agent's call, or for a map or subgraph that a fork went through again.
    for (const outer of lineOf(cursor).slice(0, -1)) if (outer.state.visit === undefined) startVisit(outer, 1)
    if (type === 'node.reused') return void delete state.inherited
    this.sending.delete(cursor)
    this.atWork.delete(state)
    if (type === 'node.skipped') return void skip(cursor, data.cause ?? '')

    const { visit = 1 } = data
    if (state.inherited || state.visit?.serial !== visit) startVisit(cursor, visit)
    if (result === undefined) {
      takeUp(cursor, round)
      this.atWork.set(state, this.clockAt(at))
      return
    }
    finish(cursor, result)
    // Its escalation has been answered, and must not answer for a failure in the run's next attempt.
    this.sought.delete(state)
    if (nextOf(state.outcome)?.kind === 'back') this.sending.add(cursor)
  }

  private apply({ type, node, data, at }: OldEvent): void {
    const cursor = this.byPath.get(node ?? '')
    // An item that has stored nothing is unknown, and simply starts again.
    if (type === 'node.started') this.byPath.delete(node ?? '')
    else if (type === 'node.interrupted' && cursor !== undefined) this.atWork.delete(cursor.state)
    else if (type === 'node.sent_back' && cursor !== undefined) this.sendBack(cursor, data)
    else if (type === 'approval.requested') this.ask(data.approvalId ?? '')
    else if (type === 'run.paused') this.pausedAt ??= at
    else if (type === 'run.resumed' || type === 'run.failed') {
      this.pausedMs += at - (this.pausedAt ?? at)
      this.pausedAt = undefined
      if (type === 'run.failed') this.atWork.clear()
    }
  }

  private sendBack(sender: Cursor, { to = '', round, feedback, items }: OldEvent['data']): void {
    const { state, parent = this.root } = sender
    const correction = items === undefined ? { feedback } : { items }
    const target = childOf(parent, to.slice(to.lastIndexOf('.') + 1)).state
    this.sending.delete(sender)
    state.correction ??= {}
    state.sendBacks = round
    const asked = [...(this.asked.get(target) ?? []), correction]
    this.asked.set(target, asked)
    target.correction = mergeCorrections(asked)
  }

  private ask(approvalId: string): void {
    const escalation = this.escalations.get(approvalId)
    const cursor = escalation && this.steps.get(escalation.key)
    if (escalation === undefined || cursor === undefined) return
    const [visit, attempt = 1] = escalation.epoch.split('.').map(Number)
    escalate(cursor, escalation, attempt)
    if (escalation.closedAt !== null) this.atWork.set(cursor.state, this.clockAt(escalation.closedAt))

    // The subject used to name the failed steps inside, too.
    const subject = digest('escalation', cursor.key, visit, digest(attempt, null))
    const sought = meetsAgain(cursor, escalation) ? (this.sought.get(cursor.state) ?? []) : []
    if (subject !== escalation.subject) sought.push([approvalId, subject])
    this.sought.set(cursor.state, sought)
  }

  private conclude(cursor: Cursor): void {
    const { state, step, role, parent } = cursor
    markFailures(cursor)
    if (role === 'call' && this.atWork.has(parent.state)) offerCall(cursor)
    const since = this.atWork.get(state)
    // Waiting is all that these nodes do, so all the time since their start counts.
    const waits = (step.type === 'wait' || step.type === 'approval') && state.frame?.escalated === undefined
    if (waits && step.timeoutMs !== undefined && since !== undefined)
      state.clocks = { step: { leftMs: step.timeoutMs - (this.clockAt(this.run.now) - since) } }
  }
}

export function importRun(program: Program, run: OldRun): Imported {
  return new Importer(program, run).import()
}
