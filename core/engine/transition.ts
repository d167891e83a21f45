// The moves that the scheduler makes on a step, whatever that step is inside of.

import type { Command, EventData, Move, NodeRow, Report } from './log.js'
import type { Interruption } from './outcome.js'
import { callbackTopic } from './site.js'
import { isActive, type Limit, type Phase, type RunState, type StepState } from './state.js'
import { STEP_TRAITS } from './step-types.js'
import { topologyOf } from './topology.js'
import { type Cursor, childOf, childrenOf } from './tree.js'

/** Drops what belongs to a visit that is under way. */
export function endWork(state: StepState): void {
  for (const field of ['started', 'hasTask', 'waits', 'closing', 'instance'] as const) delete state[field]
}

/** For a visit that will be taken up again. Its answers are found in the journal, and its gates are opened anew. */
export function forgetReplies(state: StepState): void {
  state.frame &&= { ...state.frame, replies: undefined }
}

/** The clock that runs out first, and when. */
export function firstDeadline({ clocks = {} }: StepState): { limit: Limit; at: number } | undefined {
  const running = (['step', 'graph'] as const).flatMap((limit) => {
    const clock = clocks[limit]
    return clock?.since === undefined ? [] : [{ limit, at: clock.since + clock.leftMs }]
  })
  return running.sort((a, b) => a.at - b.at)[0]
}

/** Collects the commands and reports that one entry leads to. */
export class Transition {
  readonly commands: Command[] = []
  readonly reports: Report[] = []

  constructor(readonly run: RunState) {}

  /** Changes the step's phase, and its parent's counts with it. */
  move(cursor: Cursor, phase: Phase): void {
    const { state } = cursor
    const instance = cursor.parent?.state.instance
    if (instance !== undefined) {
      instance.counts[state.phase]--
      instance.counts[phase]++
    }
    if (instance?.kind === 'graph' && cursor.role === 'node') {
      const moving = (at: Phase): number => (at === 'running' || at === 'sending' ? 1 : 0)
      const change = moving(phase) - moving(state.phase)
      for (const loop of topologyOf(cursor.plan).loopsAwaiting(cursor.step.id))
        instance.busy[loop] = (instance.busy[loop] ?? 0) + change
    }
    state.phase = phase
    this.keepTime(cursor)
  }

  /** Has the step's code run, from its frame. */
  start(cursor: Cursor): void {
    cursor.state.hasTask = true
    this.move(cursor, 'running')
    this.commands.push({ type: 'run', step: cursor.address })
  }

  /** Asks the waiting steps among these to close their gates. Says whether there were any. */
  interrupt(cursors: Cursor[], reason: Interruption): boolean {
    const waiting = cursors.filter(({ state }) => state.phase === 'waiting')
    for (const cursor of waiting) {
      cursor.state.closing = reason
      this.interrupt(childrenOf(cursor, isActive), reason)
      if (Object.keys(cursor.state.waits ?? {}).length > 0) this.start(cursor)
      else this.move(cursor, 'running')
    }
    return waiting.length > 0
  }

  /** Stops the step's code and every step inside it at once. They keep their frames, and can be taken up again. */
  halt(cursor: Cursor, shownAs?: string): void {
    for (const child of childrenOf(cursor, isActive)) {
      if (child.state.started && shownAs !== undefined) this.show(child, { status: shownAs })
      this.halt(child, shownAs)
      endWork(child.state)
      forgetReplies(child.state)
      this.move(child, 'interrupted')
    }
    for (const field of ['hasTask', 'waits', 'instance', 'clocks'] as const) delete cursor.state[field]
    this.commands.push({ type: 'stop', step: cursor.address })
    this.run.disturbed = true
  }

  /** Runs the step's clocks while it works, and stops them while it waits or the run is paused. */
  keepTime({ state, step, address }: Cursor): void {
    if (state.clocks === undefined) return
    const { now, paused } = this.run
    const before = firstDeadline(state)?.at
    // A tool that finishes later is at work while its step waits.
    const awaitsTool = Object.values(state.waits ?? {}).some(({ topic }) => topic.startsWith(callbackTopic('')))
    const countsWaiting = STEP_TRAITS[step.type].onlyWaits || awaitsTool
    const works = !paused && state.started && (state.phase === 'running' || countsWaiting)
    for (const [limit, clock] of Object.entries(state.clocks)) {
      if (works && (limit === 'step' || (state.instance && !state.instance.done))) clock.since ??= now
      else if (clock.since !== undefined) {
        clock.leftMs -= now - clock.since
        delete clock.since
      }
    }
    const at = firstDeadline(state)?.at
    if (at !== before) this.commands.push({ type: 'alarm', step: address, at })
  }

  dropClocks({ state, address }: Cursor): void {
    if (state.clocks !== undefined) this.commands.push({ type: 'alarm', step: address })
    delete state.clocks
  }

  /** Updates the step's row among the run's nodes. The root and an agent's calls of graphs have none. */
  show({ role, path }: Cursor, row: Omit<NodeRow, 'path'>, fromEntry?: true): void {
    if (role === 'node' || role === 'item') this.reports.push({ type: 'node', node: { path, ...row }, fromEntry })
  }

  emit({ role, path }: Cursor, type: string, data: EventData): void {
    if (role === 'node' || role === 'item') this.reports.push({ type: 'event', event: { type, node: path, data } })
  }

  /** Shows a step and those inside it as they stand, under the paths that they have now. */
  showAgain(cursor: Cursor, each: (cursor: Cursor) => void = () => {}): void {
    const { outcome, visit } = cursor.state
    for (const child of childrenOf(cursor)) this.showAgain(child, each)
    if (outcome !== undefined)
      this.show(cursor, { status: outcome.status, kind: cursor.step.type, visits: visit?.number, outcome })
    each(cursor)
  }

  /** Announces the results of a step that comes from a fork's source, or from an earlier list. */
  reuse(cursor: Cursor): void {
    this.showAgain(cursor, (each) => {
      const { outcome, visit } = each.state
      if (outcome?.status === 'skipped') this.emit(each, 'node.skipped', { cause: outcome.cause })
      else if (outcome !== undefined)
        this.emit(each, 'node.reused', { visit: visit?.number ?? 1, status: outcome.status })
      delete each.state.inherited
    })
  }

  /** Gives a map's items their places in its present list. */
  rearrange(map: Cursor, ids: string[]): void {
    const places = new Map(ids.map((id, index) => [id, index]))
    const moves: Move[] = []
    const returning: Cursor[] = []
    for (const [id, item] of Object.entries(map.state.children ?? {})) {
      const [from, index] = [item.index, places.get(id)]
      Object.assign(item, { phase: 'pending', index })
      if (from === index || item.inherited) continue
      if (from === undefined) returning.push(childOf(map, id))
      else moves.push([from, index ?? null])
    }
    if (moves.length > 0) {
      this.reports.push({ type: 'rearranged', path: map.path, moves })
      this.emit(map, 'node.rearranged', { moves })
      for (const item of childrenOf(map, ({ inherited }) => !inherited)) this.showAgain(item)
    }
    for (const item of returning) this.reuse(item)
  }

  /** Gives the step the outcome of being skipped. */
  skip(cursor: Cursor, cause: string, inputs?: string): void {
    const { state } = cursor
    if (state.inherited || state.outcome?.status !== 'skipped' || state.outcome.cause !== cause) {
      this.show(cursor, { status: 'skipped', outcome: { status: 'skipped', cause } })
      if (cursor.role === 'node') this.emit(cursor, 'node.skipped', { cause })
    }
    if (cursor.step.type === 'map') this.rearrange(cursor, [])
    state.outcome = { status: 'skipped', cause, inputs }
    delete state.correction
    delete state.inherited
  }
}
