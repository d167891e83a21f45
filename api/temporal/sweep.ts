// Notices what was done to workflows behind Belay's back. A round reads what has lately changed in Temporal, and
// audits a few of all the rest, so it makes at most four listings however many runs are open.

import { LoadingCache } from '../../core/collections/caches.js'
import {
  endSweepTurn,
  findSweptRuns,
  listRunsNeedingWorkflow,
  type SweptRun,
  takeSweepTurn,
} from '../../store/sweep.js'
import type { ApiContext } from '../context.js'
import { followFailedReset, repairIfClosed, wakeWorkflow } from './repair.js'
import { type Listed, listWorkflows } from './workflows.js'

const SHORTEST_REST_MS = 1000
const LONGEST_REST_MS = 3000
const REST_OVER_WORK = 20
const LEASE_MS = 10_000
const CHANGES_PER_ROUND = 1000
const AUDITED_PER_ROUND = 50
const REPAIRS_AT_ONCE = 4
const REMEMBERED = 50_000
/** Listings lag behind, so each pass looks back this much further than the last one's time. */
const CLOSED_LAG_MS = 60_000
/** Less, as starts are many, and the audit finds any that this misses. */
const STARTED_LAG_MS = 5000
/** A younger workflow may only be waiting for its first task. */
const AUDITED_AFTER_MS = 10_000
const DAY_MS = 24 * 3_600_000

const RUNNING = 'ExecutionStatus = "Running"'
const CUT_SHORT = 'ExecutionStatus in ("Terminated", "Failed", "Canceled", "TimedOut")'

/** A listing is read in passes, a page each round. `since` and `began` are when the last pass and this one began. */
type Pass = { since: number; began: number; page: string }
type Progress = { closed?: Pass; started?: Pass; open?: Pass; auditedSeq?: number }

type Repair = () => Promise<void>

const time = (ms: number): string => JSON.stringify(new Date(ms).toISOString())

/** A round is slow when Temporal is busy, which is when its listings take most from the runs. */
export function restAfter(roundMs: number): number {
  return Math.min(Math.max(REST_OVER_WORK * roundMs, SHORTEST_REST_MS), LONGEST_REST_MS)
}

export class Sweep {
  private readonly repaired = new LoadingCache<void>(REMEMBERED)

  constructor(private readonly context: ApiContext) {}

  /** Takes a round if one is due. The APIs share them, since Temporal limits the listings of a whole namespace. */
  async takeTurn(): Promise<number> {
    const { database } = this.context
    const progress = await takeSweepTurn<Progress>(database, LEASE_MS)
    if (progress === undefined) return SHORTEST_REST_MS
    const began = Date.now()
    let restMs = SHORTEST_REST_MS
    await this.round(progress).finally(() => {
      restMs = restAfter(Date.now() - began)
      return endSweepTurn(database, progress, restMs)
    })
    return restMs
  }

  /** Moves `progress` on. A part that fails holds up no other, and the first failure is thrown at the end. */
  async round(progress: Progress): Promise<void> {
    const errors: unknown[] = []
    const keep = (error: unknown): Repair[] => {
      errors.push(error)
      return []
    }
    for (const look of [this.closed, this.started, this.open, this.lost]) {
      const due = (await look.call(this, progress).catch(keep)).values()
      const work = async (): Promise<void> => {
        for (const repair of due) await repair().catch(keep)
      }
      await Promise.all(Array.from({ length: REPAIRS_AT_ONCE }, work))
    }
    if (errors.length > 0) throw errors[0]
  }

  /** Workflows that were terminated, or could not be replayed. */
  private async closed(progress: Progress): Promise<Repair[]> {
    // Temporal's SQL stores index an open workflow as closing at the end of time, and would read them all without a limit.
    const condition = ({ since, began }: Pass): string =>
      `${CUT_SHORT} and CloseTime > ${time(since - CLOSED_LAG_MS)} and CloseTime < ${time(began + DAY_MS)}`
    return (await this.nextPage(progress, 'closed', condition, CHANGES_PER_ROUND)).flatMap(([listed, run]) => {
      if (run?.expected) return this.once('closed', listed, run, () => repairIfClosed(this.context, run))
      if (run?.state !== 'failed' || run.execution === listed.execution) return []
      return this.once('failed', listed, run, () => followFailedReset(this.context, run))
    })
  }

  /** A reset starts another execution. That of a queued run is about to take it up by itself. */
  private async started(progress: Progress): Promise<Repair[]> {
    const condition = ({ since }: Pass): string => `${RUNNING} and StartTime > ${time(since - STARTED_LAG_MS)}`
    return (await this.nextPage(progress, 'started', condition, CHANGES_PER_ROUND)).flatMap(([listed, run]) =>
      run === undefined || run.state === 'queued' || run.execution === listed.execution
        ? []
        : this.once('started', listed, run, () => wakeWorkflow(this.context, run.id)),
    )
  }

  /** The audit of Temporal: older workflows that are not their run's, as after an upgrade or a restore. */
  private async open(progress: Progress): Promise<Repair[]> {
    const condition = ({ began }: Pass): string => `${RUNNING} and StartTime <= ${time(began - AUDITED_AFTER_MS)}`
    return (await this.nextPage(progress, 'open', condition, AUDITED_PER_ROUND)).flatMap(([listed, run]) => {
      const signal = (): Promise<void> => wakeWorkflow(this.context, listed.id)
      if (!run?.expected) return [signal]
      // A run that no workflow has taken up may only be waiting for a worker, so one signal has to do.
      if (run.execution === null) return this.once('open', listed, run, signal)
      return run.execution === listed.execution ? [] : [signal]
    })
  }

  /** The audit of Postgres: runs whose workflow is gone, or closed without that being listed in time. */
  private async lost(progress: Progress): Promise<Repair[]> {
    const runs = await listRunsNeedingWorkflow(this.context.database, progress.auditedSeq ?? 0, AUDITED_PER_ROUND)
    const expected = runs.filter((run) => run.expected)
    const condition = `${RUNNING} and WorkflowId in (${expected.map(({ id }) => JSON.stringify(id)).join(', ')})`
    const open = expected.length === 0 ? [] : (await listWorkflows(this.context, condition, CHANGES_PER_ROUND)).listed
    progress.auditedSeq = runs.length < AUDITED_PER_ROUND ? 0 : runs.at(-1)?.seq
    const ids = new Set(open.map(({ id }) => id))
    return expected.filter(({ id }) => !ids.has(id)).map((run) => () => repairIfClosed(this.context, run))
  }

  private async nextPage(
    progress: Progress,
    name: 'closed' | 'started' | 'open',
    condition: (pass: Pass) => string,
    size: number,
  ): Promise<[Listed, SweptRun | undefined][]> {
    const now = Date.now()
    const last = progress[name] ?? { since: now - DAY_MS, began: now, page: '' }
    const pass = last.page === '' ? { ...last, began: now } : last
    // After a failure the pass starts again, as its page may be one that Temporal no longer knows.
    progress[name] = { ...pass, page: '' }
    const { listed, nextPage } = await listWorkflows(this.context, condition(pass), size, pass.page)
    const runs = await findSweptRuns(
      this.context.database,
      listed.map(({ id }) => id),
    )
    progress[name] = { ...pass, page: nextPage, since: nextPage === '' ? pass.began : pass.since }
    return listed.map((each) => [each, runs.get(each.id)])
  }

  /** An execution is listed round after round. It is seen to again only if its run has changed. */
  private once(finding: string, { execution }: Listed, run: SweptRun, repair: Repair): Repair[] {
    const key = [finding, execution, run.state, run.attempt, run.pass, run.execution].join()
    return [() => this.repaired.get(key, repair)]
  }
}
