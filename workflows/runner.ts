import { setCurrentDetails } from '@temporalio/workflow'
import type { Opening } from '../activities/types.js'
import type { Address, Command, RunChange, StepChange } from '../core/engine/log.js'
import { advance } from '../core/engine/scheduler.js'
import { approvalTopic, TIMER_TOPIC, type Wait, workerTopic } from '../core/engine/site.js'
import type { RunState } from '../core/engine/state.js'
import { type Cursor, locate, rootOf } from '../core/engine/tree.js'
import { modelInTopic } from '../core/loop/outage.js'
import { canonicalJson } from '../core/values/json.js'
import { Agenda } from './agenda.js'
import { Dispatcher } from './dispatcher.js'
import type { Mailbox } from './mailbox.js'
import { DECISION_SIGNAL } from './messages.js'
import { runStep } from './steps/step.js'
import { type Host, Task } from './task.js'
import { Tickets } from './tickets.js'

const WAITS_SHOWN = 20
/** These may be appended again and again by a run that gets nowhere. */
const NO_PROGRESS = ['resumed', 'paused', 'progressed', 'reported']

/** Feeds the scheduler, and carries out its commands. */
export class Runner implements Host {
  readonly state: RunState
  readonly dispatcher: Dispatcher
  readonly tickets: Tickets
  readonly waits = new Agenda()
  readonly alarms = new Agenda()
  /** A fault in a step's code, which has to fail the workflow task. */
  crash?: { error: unknown }
  private readonly tasks = new Map<string, Task>()

  constructor(
    readonly opening: Opening,
    readonly mailbox: Mailbox,
  ) {
    this.state = opening.state
    this.tickets = new Tickets(mailbox, opening.queued)
    this.dispatcher = new Dispatcher(opening, (paused) => this.append({ type: 'paused', paused }))
  }

  append(event: RunChange | (StepChange & { step: Address })): void {
    const entry = { ...event, at: Date.now() }
    const { commands, reports } = advance(this.opening.program, this.state, entry)
    this.dispatcher.add(entry, reports)
    this.dispatcher.progressed ||= !NO_PROGRESS.includes(entry.type)
    if ('step' in entry && this.tasks.get(String(entry.step))?.stopped) this.tasks.delete(String(entry.step))
    for (const command of commands) this.carryOut(command)
  }

  setWaits(step: Address, waits: Wait[]): void {
    const changes = waits.length > 0 || this.waits.items.has(String(step))
    this.waits.set(step, waits)
    if (changes) this.describeWaits()
  }

  /** Wakes the steps that wait for the topic, or whose time has come. */
  wake(cause: string | number): void {
    for (const step of this.waits.due(cause)) {
      if (this.tasks.has(String(step))) this.run(step)
      else this.append({ type: 'woken', step })
    }
    if (typeof cause === 'string') return
    for (const step of this.alarms.due(cause)) {
      this.saveFrames(step)
      this.tickets.forgetInherited()
      this.append({ type: 'timedOut', step })
    }
  }

  /** Puts in the log how far the tasks at `within` and inside it have come. */
  saveFrames(within: Address = []): void {
    for (const task of this.tasks.values()) {
      if (within.some((name, depth) => task.address[depth] !== name)) continue
      const { frame } = task
      if (frame && canonicalJson(frame) !== canonicalJson(this.cursorAt(task.address).state.frame ?? {}))
        task.append({ type: 'progressed', frame })
    }
  }

  /** Without `cancel`, calls in flight are left to finish, so that their results reach the journal. */
  stop(cancel: boolean): void {
    for (const task of this.tasks.values()) task.stopped = true
    for (const task of cancel ? this.tasks.values() : []) task.cancellation.cancel()
  }

  /** Says in Temporal's UI what the run is waiting for. */
  private describeWaits(): void {
    const lines: string[] = []
    for (const { step, waits } of this.waits.items.values()) {
      if (lines.length >= WAITS_SHOWN) break
      for (const { topic } of waits) lines.push(`- \`${this.cursorAt(step).path || 'The run'}\` ${describe(topic)}`)
    }
    setCurrentDetails(lines.join('\n'))
  }

  private cursorAt(step: Address): Cursor {
    return locate(rootOf(this.opening.program, this.state.root), step)
  }

  private carryOut(command: Command): void {
    const { step } = command
    if (command.type === 'run') this.run(step)
    else if (command.type === 'wait') this.setWaits(step, command.waits)
    else if (command.type === 'alarm')
      this.alarms.set(step, command.at === undefined ? [] : [{ topic: TIMER_TOPIC, until: command.at }])
    else {
      const task = this.tasks.get(String(step))
      if (task !== undefined) task.stopped = true
      task?.cancellation.cancel()
      this.tasks.delete(String(step))
      this.setWaits(step, [])
      this.alarms.set(step, [])
    }
  }

  private run(step: Address): void {
    this.setWaits(step, [])
    const running = this.tasks.get(String(step))
    if (running !== undefined) return void running.wake()
    const cursor = this.cursorAt(step)
    const task = new Task(this, step)
    this.tasks.set(String(step), task)
    runStep(task, cursor).catch((error: unknown) => {
      // A task that is cancelled between two of its calls may trip over the state that was dropped with it.
      if (!task.cancellation.consideredCancelled) this.crash ??= { error }
    })
  }
}

function describe(topic: string): string {
  const model = modelInTopic(topic)
  if (model !== undefined) return `waits for the model \`${model}\`, whose provider is down or limits its rate.`
  if (topic.startsWith(workerTopic('')))
    return `waits for a worker that has \`${topic.slice(workerTopic('').length)}\`.`
  if (!topic.startsWith(approvalTopic(''))) return `waits for its ${topic.split(':', 1)[0]}.`
  const payload = JSON.stringify({
    approvalId: topic.slice(approvalTopic('').length),
    decision: 'approve',
    by: 'your name',
  })
  return `waits at a gate. To decide it, send the signal \`${DECISION_SIGNAL}\` with:\n\n  \`${payload}\``
}
