// The API process. Submissions, forks, undo, callbacks, the outbox and the sweep are the production code. The other
// commands are the transactions that the routes make. There is no HTTP and no access control.

import { callbackRoutes } from '../../api/callbacks/routes.js'
import { Problem } from '../../api/http/problems.js'
import { effectRoutes } from '../../api/runs/effects.js'
import { forkRun } from '../../api/runs/forks.js'
import { submitRun } from '../../api/runs/submissions.js'
import { deliverOutbox } from '../../api/temporal/outbox.js'
import { Sweep } from '../../api/temporal/sweep.js'
import { planOf } from '../../core/engine/program.js'
import { principalOfKey, RAW_VOTER } from '../../core/people/principal.js'
import { recordDecision } from '../../store/decisions.js'
import { enqueue } from '../../store/outbox.js'
import { saveProgram } from '../../store/programs.js'
import { postEvent } from '../../store/run-inbox.js'
import { withRun } from '../../store/run-transaction.js'
import { cancelRun, queueStart, reopenRun } from '../../store/runs.js'
import { isUndoing } from '../../store/undo.js'
import { CONFIG } from './world/tools.js'

const SUBMITTER = { caller: principalOfKey({ name: 'ops', roles: [] }) }
const OPS = { by: 'ops' }

const codeOf = (error) => (error instanceof Problem ? error.code : Promise.reject(error))

export class Api {
  /** `fail` is given any error of work that nobody waits for. */
  constructor({ clock, database, temporal, program, log, fail }) {
    Object.assign(this, { clock, database, program, fail })
    const pin = async () => this.pinned
    const library = { pin, pinned: pin, requireUnarchived() {} }
    const settings = { temporal: { namespace: 'simulated', taskQueue: 'simulated' } }
    this.context = {
      config: CONFIG,
      database,
      library,
      log,
      settings,
      temporal: temporal.client(),
      deliver: () => this.deliver(),
    }
    const [sweep, progress] = [new Sweep(this.context), {}]
    this.sweep = () => sweep.round(progress)
    this.routes = {}
    const app = { get() {}, post: (path, _, handler) => Object.assign(this.routes, { [path]: handler }) }
    for (const addRoutes of [callbackRoutes, effectRoutes]) addRoutes(app, this.context)
  }

  /** A refusal is returned as its code. */
  request(path, params, body) {
    const reply = { status: () => reply, send() {} }
    return this.routes[path]({ ...SUBMITTER, params, body, query: {}, headers: {} }, reply).catch(codeOf)
  }

  callBack(url, result) {
    return this.request('/v1/callbacks/:token', { token: url.split('/').at(-1) }, result)
  }

  undo(id) {
    return this.request('/v1/runs/:id/undo', { id })
  }

  cancel(runId) {
    return this.command(runId, (transaction) => transaction.ended || cancelRun(transaction, OPS))
  }

  attend(work) {
    work.catch(this.fail)
  }

  /** Has the outbox worked off, unless that is under way. */
  deliver() {
    const { rows } = this.database.table('outbox')
    if (this.delivering || rows.length === 0) return
    this.delivering = true
    const round = async () => {
      await deliverOutbox(this.context)
      this.delivering = false
      this.deliver()
    }
    const waitMs = rows.every(({ due_at }) => due_at > this.clock.now) ? 100 : this.clock.latency()
    this.clock.after(waitMs, () => this.attend(round()), { actor: {} })
  }

  async submit(input) {
    const { database, program } = this
    const [plan, version] = [planOf(program, program.root), program.versions[program.root]]
    this.pinned = { id: await saveProgram(database, program), program, plan, version }
    return submitRun(this.context, SUBMITTER, { graph: program.root, input })
  }

  /** Undefined if it is refused because the run's effects are being undone. */
  fork(runId, request) {
    return forkRun(this.context, SUBMITTER, runId, request).catch((error) =>
      error.code === 'undoing' ? undefined : Promise.reject(error),
    )
  }

  command(runId, work) {
    return withRun(this.database, runId, async (transaction) => work(transaction))
  }

  retry(runId) {
    return this.command(runId, async (transaction) => {
      if (transaction.status !== 'failed' || isUndoing(transaction.run)) return
      reopenRun(transaction, OPS, 'retry')
      await queueStart(transaction)
    })
  }

  sendEvent(runId, name, data) {
    return this.command(runId, (transaction) => transaction.ended || postEvent(transaction, name, data, { actor: OPS }))
  }

  /** Results name their voter, so it is the one that a raw signal has. The way that a decision takes then changes nothing. */
  decide(runId, approvalId, { by: _, ...decision }) {
    const by = RAW_VOTER
    return this.command(runId, async (transaction) => {
      const voter = principalOfKey({ name: by, roles: [] })
      const { closed, refusal } = await recordDecision(transaction, {
        approvalId,
        decision,
        voter,
        via: 'api',
        policies: CONFIG.policies,
        tools: CONFIG.tools,
      })
      if (refusal?.code === 'invalid_decision') throw new Error(refusal.message)
      if (closed) enqueue(transaction.sql, runId, { kind: 'decision', approvalId, decision: decision.decision, by })
    })
  }
}
