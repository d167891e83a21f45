import type { Logger } from 'pino'
import type { Config } from '../../core/contract/config.js'
import { invitationTopic, isSharedByAll } from '../../core/loop/lines.js'
import type { Database } from '../../store/database.js'
import { findNext, findQueued, invite, listLines, moveToLine, noteTenantServed } from '../../store/queued-calls.js'
import { RunNotFound, type RunTransaction, withRun } from '../../store/run-transaction.js'
import { findRoom } from './room.js'

const ROUND_EVERY_MS = 1000
/** The lines of budgets and workspaces are looked at in every so many rounds. */
const FULL_ROUND_EVERY = 5

export type Wake = (runId: string, topic: string) => Promise<unknown>

/**
 * Invites waiting calls when there is room for them. Each worker has one, which looks at a line when one of the
 * worker's calls leaves it. It also makes rounds, as room comes about by itself when a minute passes or a worker dies.
 */
export class Inviter {
  private readonly serving = new Map<string, { again: boolean; done: Promise<void> }>()
  private readonly waking = new Set<Promise<unknown>>()
  private wake?: Wake
  private timer?: NodeJS.Timeout
  private round?: Promise<void>

  constructor(
    private readonly database: Database,
    private readonly tenants: Config['tenants'],
    private readonly log: Logger,
  ) {}

  start(wake: Wake): void {
    this.wake = wake
    let rounds = 0
    this.timer = setInterval(() => {
      this.round ??= this.makeRound(++rounds % FULL_ROUND_EVERY === 0).finally(() => {
        this.round = undefined
      })
    }, ROUND_EVERY_MS).unref()
  }

  async stop(): Promise<void> {
    clearInterval(this.timer)
    await Promise.all([this.round, ...[...this.serving.values()].map(({ done }) => done)])
    this.wake = undefined
    await Promise.all(this.waking)
  }

  /** Never fails. What it leaves undone is done in a later round. */
  serve(line: string): Promise<void> {
    const known = this.serving.get(line)
    if (known !== undefined) return Object.assign(known, { again: true }).done
    const service = { again: true, done: Promise.resolve() }
    this.serving.set(line, service)
    const work = async (): Promise<void> => {
      while (service.again) {
        service.again = false
        await this.inviteAll(line).catch((err: unknown) => this.log.warn({ err, line }, 'A line could not be served'))
      }
      this.serving.delete(line)
    }
    service.done = work()
    return service.done
  }

  private async makeRound(full: boolean): Promise<void> {
    try {
      for (const line of await listLines(this.database)) if (full || isSharedByAll(line)) await this.serve(line)
    } catch (err) {
      this.log.debug({ err }, 'The lines could not be listed')
    }
  }

  private async inviteAll(line: string): Promise<void> {
    for (;;) {
      const next = this.wake && (await findNext(this.database, line))
      if (next === undefined) return
      const { runId, ticket } = next
      const outcome = await withRun(this.database, runId, (run) => this.consider(run, line, ticket)).catch(
        (error: unknown) => (error instanceof RunNotFound ? 'gone' : Promise.reject(error)),
      )
      if (outcome === 'no room') return
      if (outcome === 'invited') this.tell(runId, ticket)
    }
  }

  private async consider(
    transaction: RunTransaction,
    line: string,
    ticket: string,
  ): Promise<'invited' | 'gone' | 'no room'> {
    const call = await findQueued(transaction, ticket)
    if (call?.line !== line || !call.due || transaction.run.paused) return 'gone'
    const needs = { ...call.cost, limits: call.limits }
    const { lines, full, funds } = await findRoom(transaction, this.tenants, ticket, needs)
    const [obstacle] = full
    if (funds.status === 'exceeded' || obstacle === undefined) {
      // A call that is over its budget only comes to fail, and needs no room for that.
      const hold = funds.status === 'granted' ? { holds: lines, ...funds.worstCase } : { holds: [], tokens: 0, usd: 0 }
      invite(transaction, ticket, hold)
      if (isSharedByAll(line)) noteTenantServed(transaction, line)
      return 'invited'
    }
    if (full.includes(line)) return 'no room'
    moveToLine(transaction, ticket, obstacle, needs)
    // If all could go back to a line that they have passed, they would go to and fro between the two.
    return lines.indexOf(obstacle) < lines.indexOf(line) ? 'no room' : 'gone'
  }

  /** An invitation that does not arrive lapses, and is made again. */
  private tell(runId: string, ticket: string): void {
    if (this.wake === undefined) return
    const told: Promise<unknown> = this.wake(runId, invitationTopic(ticket))
      .catch((err: unknown) => this.log.debug({ err, runId }, 'A call could not be told of its turn'))
      .finally(() => this.waking.delete(told))
    this.waking.add(told)
  }
}
