// The scheduler. A run's state changes only through `advance`, one entry of its log at a time.

import { invalidate } from '../effects/stale.js'
import { jsonCopy } from '../values/json.js'
import { beginVisit, renew, restartChildren, retry } from './attempts.js'
import { openGraph, reviewGraph, settleNode } from './graph-instance.js'
import type { Command, Entry, Report, RunChange, StepChange } from './log.js'
import { openMap, reviewMap, settleItem } from './map-instance.js'
import { nextOf, type Outcome } from './outcome.js'
import type { Program } from './program.js'
import { isActive, noCounts, type RunState, type Visit } from './state.js'
import { endWork, firstDeadline, forgetReplies, Transition } from './transition.js'
import { type Cursor, childOf, childrenOf, locate, nodeIn, rootOf } from './tree.js'

type Of<Type> = Extract<StepChange, { type: Type }>

const FIRST_VISIT: Visit = { number: 1, serial: 1, round: 0, salt: '', feedback: null }

/**
 * Applies one entry, and decides who runs next. The result depends on nothing but the arguments, and no expression is
 * evaluated. `state` is updated in place, so that an entry costs only as much as the steps that it touches.
 */
export function advance(program: Program, state: RunState, entry: Entry): { commands: Command[]; reports: Report[] } {
  const transition = new Transition(state)
  const root = rootOf(program, state.root)
  state.now = Math.max(state.now, entry.at)
  if ('step' in entry) {
    const cursor = locate(root, entry.step)
    if (!isActive(cursor.state)) throw new Error(`The log has "${entry.type}" for ${cursor.path}, which is not at work`)
    applyToStep(transition, cursor, entry)
    for (let each: Cursor | undefined = cursor; each !== undefined; each = each.parent) review(transition, each)
  } else applyToRun(transition, root, entry)
  return transition
}

function activeSteps(cursor: Cursor): Cursor[] {
  return isActive(cursor.state) ? [cursor, ...childrenOf(cursor, isActive).flatMap(activeSteps)] : []
}

function applyToRun(transition: Transition, root: Cursor, event: RunChange): void {
  const { run, commands } = transition
  if (event.type === 'seeded') {
    // The steps belong to the root's first visit, so they keep their counts of send-backs when it begins.
    Object.assign(root.state, { visit: FIRST_VISIT, children: jsonCopy(event.steps) })
    Object.assign(run, { disturbed: true, revisited: true })
    return
  }
  run.paused = event.paused
  if (event.type === 'resumed' && event.attempt > run.attempt && root.state.outcome?.status !== 'succeeded') {
    // A run whose workflow was terminated has failed with steps still at work.
    if (isActive(root.state)) transition.halt(root)
    forgetReplies(root.state)
    retry(root)
    run.attempt = event.attempt
    begin(transition, root, root.state.visit ?? FIRST_VISIT)
    transition.start(root)
    return
  }
  for (const cursor of activeSteps(root)) {
    const { state, address: step } = cursor
    transition.keepTime(cursor)
    if (event.type === 'paused') continue
    if (state.clocks !== undefined) commands.push({ type: 'alarm', step, at: firstDeadline(state)?.at })
    commands.push(
      state.hasTask ? { type: 'run', step } : { type: 'wait', step, waits: Object.values(state.waits ?? {}) },
    )
  }
}

function applyToStep(transition: Transition, cursor: Cursor, event: StepChange): void {
  const { state, address } = cursor
  if ('frame' in event && event.frame !== undefined) state.frame = event.frame
  switch (event.type) {
    case 'started': {
      begin(transition, cursor, event.visit)
      const { number: visit } = event.visit
      transition.show(cursor, { status: 'running', kind: cursor.step.type, visits: visit })
      return void transition.emit(cursor, 'node.started', {
        visit,
        attempt: state.attempt ?? 1,
        type: cursor.step.type,
      })
    }
    case 'kept':
      if (state.inherited) transition.reuse(cursor)
      return void settle(transition, cursor)
    case 'opened':
      return void open(transition, cursor, event)
    case 'called':
      return void call(transition, cursor, event)
    case 'progressed':
      if (event.frame.escalated !== undefined) transition.dropClocks(cursor)
      return
    case 'waiting':
      state.waits = event.waits
      delete state.hasTask
      transition.commands.push({ type: 'wait', step: address, waits: Object.values(event.waits) })
      return
    case 'woken':
      return void transition.start(cursor)
    case 'timedOut':
      state.timedOut = firstDeadline(state)?.limit ?? 'step'
      transition.halt(cursor, cursor.role === 'root' ? undefined : 'cancelled')
      if (cursor.role !== 'root') transition.reports.push({ type: 'abandoned', key: cursor.key })
      return void transition.start(cursor)
    case 'renewed':
      renew(state, event.cause, event.feedback)
      restartChildren(cursor, event.feedback === undefined ? {} : { feedback: event.feedback })
      begin(transition, cursor, {
        ...(state.visit ?? FIRST_VISIT),
        feedback: event.feedback ?? state.visit?.feedback ?? null,
      })
      return void transition.start(cursor)
    case 'interrupted':
      return void interrupted(transition, cursor)
    case 'finished':
      return void finish(transition, cursor, event.outcome)
    case 'invalidated':
      return void invalidate(state, cursor.key, event.steps)
    case 'lost':
      transition.run.disturbed = true
      return
    case 'reported':
      transition.reports.push({ type: 'event', event: event.event })
  }
}

function begin(transition: Transition, cursor: Cursor, visit: Visit): void {
  const { state, step } = cursor
  beginVisit(cursor, visit)
  if (visit.serial > 1) transition.run.revisited = true
  if (step.timeoutMs !== undefined && !state.timedOut && !state.frame?.escalated)
    state.clocks = { step: { leftMs: step.timeoutMs }, ...state.clocks }
  transition.keepTime(cursor)
}

function open(transition: Transition, cursor: Cursor, { content, around, budgetMs }: Of<'opened'>): void {
  const { state } = cursor
  state.instance =
    content.kind === 'graph' ? openGraph(cursor, content, around) : openMap(transition, cursor, content, around)
  if (budgetMs !== undefined) state.clocks = { graph: { leftMs: budgetMs }, ...state.clocks }
  delete state.hasTask
  delete state.waits
}

/** A call that repeats a failed one has that one's name, and goes on from what it left. */
function call(transition: Transition, agent: Cursor, { name, call, around }: Of<'called'>): void {
  agent.state.instance ??= { kind: 'calls', around, counts: noCounts() }
  agent.state.instance.counts.pending++
  Object.assign(childOf(agent, name).state, { phase: 'pending', call })
  const cursor = childOf(agent, name)
  if (cursor.state.outcome?.status === 'succeeded') return void transition.move(cursor, 'settled')
  retry(cursor)
  begin(transition, cursor, cursor.state.visit ?? FIRST_VISIT)
  transition.start(cursor)
}

function interrupted(transition: Transition, cursor: Cursor): void {
  const { state } = cursor
  const { closing, visit = FIRST_VISIT } = state
  endWork(state)
  forgetReplies(state)
  state.visit = { ...visit, round: visit.round + 1 }
  transition.run.disturbed = true
  if (closing === undefined) {
    // Its gate was closed for a reason that has passed, so nothing keeps it from asking again.
    state.started = true
    return void transition.start(cursor)
  }
  transition.show(cursor, { status: 'pending' })
  transition.emit(cursor, 'node.interrupted', { visit: visit.number })
  transition.move(cursor, 'interrupted')
  if (cursor.role === 'call') transition.start(cursor.parent)
}

function finish(transition: Transition, cursor: Cursor, outcome: Outcome): void {
  const { state } = cursor
  if (outcome.status === 'skipped') transition.skip(cursor, outcome.cause, outcome.inputs)
  else {
    state.outcome = outcome
    const detail = outcome.status === 'failed' ? { error: outcome.error } : { evidence: outcome.evidence?.strength }
    const visit = state.visit?.number ?? 1
    transition.show(cursor, { status: outcome.status, visits: visit }, true)
    transition.emit(cursor, `node.${outcome.status}`, { visit, attempt: state.attempt ?? 1, ...detail })
  }
  if (outcome.status === 'failed') transition.run.disturbed = true
  const next = nextOf(outcome)
  if (
    next?.kind === 'node' &&
    cursor.parent &&
    (outcome.status === 'failed' || state.visit?.correction?.afterFailure)
  ) {
    nodeIn(cursor.parent, next.node).correction ??= { afterFailure: true }
  }
  transition.dropClocks(cursor)
  delete state.timedOut
  settle(transition, cursor)
}

/** The step has an outcome, new or kept, and what it is inside of goes on from there. */
function settle(transition: Transition, cursor: Cursor): void {
  const instance = cursor.parent?.state.instance
  endWork(cursor.state)
  cursor.state.under = cursor.parent?.state.visit?.serial
  if (instance?.kind === 'graph' && cursor.role === 'node') return void settleNode(transition, cursor, instance)
  if (instance?.kind === 'map') return void settleItem(transition, cursor, instance)
  transition.move(cursor, cursor.state.outcome?.status === 'failed' ? 'failed' : 'settled')
  if (cursor.role === 'call') transition.start(cursor.parent)
}

/** Lets the steps inside this one go on, and works out whether it is running or waiting. */
function review(transition: Transition, cursor: Cursor): void {
  const { state, step } = cursor
  const { instance } = state
  if (!isActive(state)) return
  if (instance !== undefined && instance.kind !== 'calls' && !instance.done) {
    if (instance.kind === 'graph') reviewGraph(transition, cursor, instance)
    else if (step.type === 'map') reviewMap(transition, cursor, step, instance)
    if (instance.counts.running === 0 && instance.counts.waiting === 0) {
      instance.done = true
      transition.start(cursor)
    }
  }
  const runs = state.hasTask || (instance?.counts.running ?? 0) > 0
  if (!runs) delete state.closing
  transition.move(cursor, runs ? 'running' : 'waiting')
}
