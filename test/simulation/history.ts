// Plays one history: a job from its submission until its last run has ended.

import { CallbackUrls } from '../../activities/callback-urls.js'
import { createActivities } from '../../activities/index.js'
import { Leases } from '../../activities/leases.js'
import { Inviter } from '../../activities/lines/inviter.js'
import { DeltaWriter } from '../../activities/model/delta-writer.js'
import { PinnedRuns } from '../../activities/pinned-runs.js'
import { Quarantine } from '../../activities/workers/quarantine.js'
import { eventTopic } from '../../core/engine/site.js'
import { createRedactor } from '../../harness/redaction/redactor.js'
import { isUndoing } from '../../store/undo.js'
import { DECISION_SIGNAL } from '../../workflows/messages.js'
import { run } from '../../workflows/run.js'
import { Api } from './api.js'
import { Clock, current, settled } from './clock.js'
import { DISTURBANCES } from './disturbances.js'
import { hashOf } from './random.js'
import { SimulatedDatabase } from './store/database.js'
import { sleep } from './temporal/activity-api.js'
import { SimulatedTemporal } from './temporal/server.js'
import { Violation } from './violation.js'
import { answerTo, isIgnored, questionOf } from './world/people.js'
import { CONFIG, toolbox } from './world/tools.js'
import { World } from './world/world.js'

const HEARTBEAT_MS = 2000
/** A history with more events than this is taken to be going round in circles. */
const MOST_EVENTS = 400_000
/** The share of a workflow's calls at which its live state is copied. It always is when the run ends. */
const SAMPLED = 0.15

const harness = { toolbox, redactor: createRedactor({ secrets: [], key: '' }) }
const isOver = ({ ended_at, aftermath }) => ended_at !== null && aftermath === null
const wasTerminated = ({ error }) => JSON.parse(error)?.code === 'terminated'

export class History {
  events = 0
  /** The questions that patient people have got to. One whose answer was lost comes up again, and counts once. */
  reached = new Set()
  /** The disturbances that found something to disturb. */
  struck = []
  /** Copies of the state that a workflow held, each with the position in the log that it had reached. */
  liveStates = []
  /** Each fork's id, its source and the node that it starts from. */
  forks = []
  /** The approvals and events that somebody is about to answer. */
  inHand = new Set()
  /** For each approval that somebody has answered, the call that they saw or typed. */
  answers = new Map()
  /** Each request to undo a run that was not refused, with the time at which it was sent. */
  undoRequests = []

  constructor(program, job, trouble) {
    Object.assign(this, { program, job, trouble, forksLeft: [...job.forks] })
    const clock = new Clock(trouble.schedule)
    const database = new SimulatedDatabase(clock)
    database.insert('installation', [{}])
    Object.assign(this, { clock, database, world: new World(database, (url, result) => this.post(url, result)) })
    Object.assign(current, { clock, world: this.world, lowLimits: trouble.lowLimits })
    const fail = (error) => {
      this.error ??= error
    }
    const complain = ({ err }, message) => fail(err ?? new Error(message))
    const log = { debug() {}, info() {}, warn: complain, error: complain }
    const worker = { heartbeatTimeoutMs: HEARTBEAT_MS, continueAsNewAfter: trouble.continueAsNewAfter }
    const openWorker = () => {
      const [leases, pinned] = [new Leases(database, HEARTBEAT_MS, fail), new PinnedRuns(database)]
      const callbackUrls = new CallbackUrls(database, 'simulated:')
      const inviter = new Inviter(database, {}, log)
      const own = {
        leases,
        pinned,
        callbackUrls,
        inviter,
        deltas: new DeltaWriter(database, log),
        quarantine: new Quarantine(sleep),
        roster: { sawCrash: false },
      }
      return createActivities({ config: { ...CONFIG, worker }, database, harness, log, ...own })
    }
    const observe = () => this.observer()
    this.temporal = new SimulatedTemporal({ clock, main: run, openWorker, observe, heartbeatMs: HEARTBEAT_MS })
    this.api = new Api({ clock, database, temporal: this.temporal, program, log, fail })
    database.onCommit = () => this.afterCommit()
  }

  rows(table) {
    return this.database.table(table).rows
  }

  get runs() {
    return this.rows('runs')
  }

  /** The scheduler changes in place the state that `begin` returned, so that object is the workflow's live state. */
  observer() {
    let opening
    const copy = ({ length, hash }) =>
      this.liveStates.push({ runId: opening.runId, length, hash, text: JSON.stringify(opening.state) })
    return {
      returned: (name, result) => {
        if (name !== 'begin' || result.status !== 'open') return
        opening = result
        copy(opening.position)
      },
      called: (name, [{ tail }]) => {
        if (name === 'finish' || (tail?.records.length > 0 && this.clock.random.chance(SAMPLED)))
          copy(tail.records.at(-1) ?? tail.after)
      },
    }
  }

  post(url, result) {
    const keep = (receipt) => this.world.receipts.push({ result, answer: receipt.status ?? receipt })
    const { actor } = this.clock
    this.clock.actor = {}
    const posted = this.api.callBack(url, result).then(keep, this.api.fail)
    this.clock.actor = actor
    return posted
  }

  afterCommit() {
    this.api.deliver()
    this.world.noteHandiwork()
    this.world.mended ||= this.runs.some((row) => row.state === 'failed' && !wasTerminated(row))
    if (!this.trouble.hasty) return
    for (const { id, respond } of this.openQuestions()) {
      if (this.inHand.has(id)) continue
      this.inHand.add(id)
      const delayMs = this.clock.random.below(this.trouble.hasty)
      this.clock.after(delayMs, () => this.api.attend(respond().then(() => this.inHand.delete(id))), { actor: {} })
    }
  }

  /** What waits for a person or an event, in an order that does not depend on when it was opened. */
  openQuestions() {
    const approvals = this.rows('approvals')
      .filter((row) => row.status === 'pending' && !isIgnored(row, this.world))
      .map((row) => ({
        id: row.id,
        rank: row.kind === 'outcome' ? -1 : hashOf(questionOf(row)),
        respond: () => this.decide(row),
      }))
    const events = this.runs.flatMap(({ id, waiting_on }) =>
      (JSON.parse(waiting_on) ?? [])
        .map((topic) => topic.slice(eventTopic('').length))
        .filter((name) => name.startsWith('event '))
        .map((name) => ({
          id: id + name,
          rank: hashOf(name),
          respond: () => this.api.sendEvent(id, name, { n: hashOf(name) % 5 }),
        })),
    )
    return [...approvals, ...events].sort((a, b) => a.rank - b.rank)
  }

  async decide(row) {
    const answer = answerTo(row, this.rows('approvals'), this.world)
    const { tool, args } = JSON.parse(row.body)
    if (row.status === 'pending') this.answers.set(row, { tool, args: answer.args ?? args })
    // A raw signal gets no reply, so a person whose signal came to nothing turns to the API.
    if (!this.trouble.decidesBySignal || row.signalled) return this.api.decide(row.run_id, row.id, answer)
    row.signalled = true
    const input = JSON.stringify({ approvalId: row.id, ...answer })
    this.temporal.workflows.get(row.run_id)?.deliver({ type: 'signal', name: DECISION_SIGNAL, input })
    await new Promise((resolve) => this.clock.after(200, resolve))
  }

  reset(runId, choice) {
    const bases = this.temporal.resettable(runId)
    const base = choice % 4 === 0 ? bases[(choice / 4) % bases.length] : bases.at(-1)
    // The last task is the one that people reset to most.
    if (base) this.temporal.reset(base, choice % 3 === 0 ? base.tasks.length - 1 : hashOf(choice) % base.tasks.length)
    return base !== undefined
  }

  async fork({ from, n, effects }) {
    const source = this.runs.at(-1)
    const sourceState = source.state
    const id = await this.api.fork(source.id, { from, effects, input: n === undefined ? undefined : { at: 'job', n } })
    if (id) this.forks.push({ id, from, effects, source: source.id, sourceState, sourceInput: source.input })
  }

  async undo({ id, attempt }) {
    const at = this.clock.now
    if ((await this.api.undo(id)) === undefined) this.undoRequests.push({ runId: id, attempt, at })
  }

  /** What one round mends can leave something for the next. */
  async sweep() {
    await this.api.sweep()
    await this.api.sweep()
  }

  disturb({ kind, choice }) {
    this.clock.actor = {}
    if (!DISTURBANCES[kind].strike(this, choice)) return
    this.struck.push(kind)
    if (choice % 2 === 0) this.clock.after(choice, () => this.api.attend(this.api.sweep().then(() => this.api.sweep())))
  }

  /** The retries that followed a failure of the graph, as opposed to the termination of a workflow. */
  retriesOf({ id }) {
    const events = this.rows('events').filter(({ run_id }) => run_id === id)
    const failures = events.filter(({ type, data }) => type === 'run.failed' && !data.includes('"terminated"'))
    const last = events.findLast(({ type }) => type === 'run.retried')
    return failures.filter(({ seq }) => seq < last?.seq).length
  }

  retry({ id }) {
    const wasReset = this.trouble.retriesByReset && this.reset(id, this.clock.random.below(1000))
    return wasReset ? Promise.resolve() : this.api.retry(id)
  }

  wasAskedToUndo({ id, ended_at }) {
    return this.undoRequests.some(({ runId, at }) => runId === id && at >= ended_at)
  }

  /** What people do when nothing else can move. Undefined if it is time that has to pass, or if the job is over. */
  nextMove() {
    const latest = this.runs.at(-1)
    const terminated = this.runs.find((row) => wasTerminated(row) && !isUndoing(row))
    if (terminated !== undefined) return this.retry(terminated)
    const [question] = this.openQuestions()
    if (question?.rank < 0) return question.respond()
    if (question !== undefined && this.reached.add(question.id).size > this.forksLeft[0]?.afterAnswers) {
      this.forksLeft[0] = { ...this.forksLeft[0], afterAnswers: undefined }
      return this.api.cancel(latest.id).then(() => isUndoing(latest) || this.fork(this.forksLeft.shift()))
    }
    if (question !== undefined) return question.respond()
    if (!this.runs.every(isOver)) return undefined
    if (this.undoRequests.length < (this.job.undoes ?? 0) && !this.wasAskedToUndo(latest)) return this.undo(latest)
    if (latest.state === 'failed' && this.retriesOf(latest) < this.job.retries) return this.retry(latest)
    return this.forksLeft.length > 0 ? this.fork(this.forksLeft.shift()) : undefined
  }

  /** Runs events until only timeouts and long waits are left. */
  async untilRest(due) {
    while (!this.clock.atRest) {
      await this.step()
      while (this.runs.length > 0 && due[0]?.after <= this.events) this.disturb(due.shift())
    }
  }

  async step() {
    const { background, long } = await this.clock.step()
    this.timeRanOut ||= long
    if (this.error !== undefined) throw this.error
    if (!background && ++this.events > MOST_EVENTS) throw new Violation('every-run-ends', 'The history does not end.')
  }

  /** `length` is the number of events of the undisturbed history. */
  async play(length = 0) {
    const { clock, api } = this
    const due = this.trouble.disturbances.map((each) => ({ ...each, after: each.at * length }))
    api.attend(api.submit({ at: 'job', n: this.job.n }))
    await settled()
    for (let swept = 0; ; ) {
      await this.untilRest(due)
      clock.actor = {}
      // Only a disturbance leaves anything for the sweep, and mending one thing can bring another to light.
      const mark = this.struck.length * MOST_EVENTS + this.temporal.executions.length
      const move = mark > swept && this.struck.length > 0 ? this.sweep() : this.nextMove()
      swept = mark
      if (move !== undefined) api.attend(move)
      else if (clock.exhausted || this.runs.every(isOver)) return this
      else while (clock.atRest && !clock.exhausted) await this.step()
      await settled()
    }
  }
}
