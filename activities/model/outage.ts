// One call's part in outlasting an outage: whether it may send now, and what its answer or refusal tells the others.

import type { ModelConfig } from '../../core/contract/model.js'
import { INTERRUPTED, type Interrupted } from '../../core/engine/outcome.js'
import {
  afterLateAnswer,
  afterProbe,
  afterRefusal,
  backoffMs,
  DEFAULT_RETRY_FOR_MS,
  modelTopic,
  nextLook,
  PROBE_WINDOW_MS,
  type Refusal,
  type Trouble,
} from '../../core/loop/outage.js'
import { digest } from '../../core/values/digest.js'
import { formatDuration, parseDuration } from '../../core/values/duration.js'
import type { Sql, Transaction } from '../../store/database.js'
import { storeReply } from '../../store/journal.js'
import {
  addEndpoint,
  countDue,
  dropWait,
  type EndpointStatus,
  findWait,
  lockTrouble,
  type ModelWait,
  readEndpointStatus,
  releaseWaits,
  saveTrouble,
  saveWait,
} from '../../store/outages.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { fault } from '../faults.js'
import type { Fault, ModelCall, Waiting } from '../types.js'

export type Refused = Omit<Refusal, 'refusals'> & { message: string }

/** Changes with whatever decides who answers, so that a config which has become wrong has never answered. */
function endpointOf(
  { api, baseUrl, languageModel, model, apiKey, headers, recording }: ModelConfig,
  name: string,
): string {
  // A languageModel hides its address and credentials, so two of one provider may well be two regions or accounts.
  const sdk = languageModel && { provider: languageModel.provider, name }
  return digest('endpoint', { api, baseUrl, model, apiKey, headers, replayed: recording?.mode === 'replay', ...sdk })
}

/** Each transaction calls this before it touches a budget, so that locks are always taken in the same order. */
export class OutageWatch {
  private readonly endpoint: string
  private readonly retryForMs: number
  /** As they were when the call was admitted. */
  private standing: EndpointStatus = { answered: false, troubled: false, waits: false }
  private trouble?: Trouble

  constructor(
    private readonly key: string,
    private readonly call: ModelCall,
    private readonly model: ModelConfig,
  ) {
    this.endpoint = endpointOf(model, call.model)
    this.retryForMs = parseDuration(model.retryFor) ?? DEFAULT_RETRY_FOR_MS
  }

  /** Whether the call waits for its provider. If not, it has its `attempts` and is never held back. */
  get isPatient(): boolean {
    return this.call.patient === true && this.model.fallback === undefined && this.standing.answered
  }

  read(sql: Sql): Promise<EndpointStatus> {
    return readEndpointStatus(sql, this.endpoint, this.key)
  }

  /** What to reply if the call may not send a request now. */
  async holdBack(
    transaction: RunTransaction,
    standing: EndpointStatus,
  ): Promise<Waiting | Interrupted | Fault | undefined> {
    this.standing = standing
    this.trouble = undefined
    if (!this.isPatient || !(standing.troubled || standing.waits)) return undefined
    const { sql } = transaction
    const now = transaction.now.getTime()
    const [trouble, known] = await Promise.all([lockTrouble(sql, this.endpoint), this.ownWait(sql)])
    this.trouble = trouble
    const closed = trouble !== undefined && trouble.closedUntil > now ? trouble : undefined
    const wait = known ?? (closed && this.newWait(closed, now))
    if (wait === undefined || (closed === undefined && wait.notBefore <= now)) return undefined

    if (this.call.close !== undefined) {
      dropWait(sql, this.key)
      return INTERRUPTED
    }
    if (closed !== undefined && now >= this.givesUpAt(wait)) {
      const reply = this.giveUp(transaction, wait, `its provider is still refusing requests (${wait.reason}).`)
      await storeReply(transaction, { key: this.key, nodeKey: this.call.site.key, reply })
      return reply
    }
    if (known === undefined) this.announce(transaction, wait)
    return this.rest(transaction, wait, closed)
  }

  /** The call has been admitted, which in an outage makes it the probe. */
  sending({ sql, now }: RunTransaction): void {
    if (this.trouble !== undefined) saveTrouble(sql, this.endpoint, afterProbe(this.trouble, now.getTime()))
  }

  /** Writes nothing if the provider has answered before and all is well. */
  async answered(transaction: RunTransaction, { answered, troubled, waits }: EndpointStatus): Promise<void> {
    const { sql } = transaction
    if (!answered) addEndpoint(sql, this.endpoint)
    const trouble = troubled ? await lockTrouble(sql, this.endpoint) : undefined
    if (waits) {
      dropWait(sql, this.key)
      transaction.emit('model.resumed', this.call.site.path, { model: this.call.model })
    }
    if (trouble === undefined) return
    if (!this.standing.troubled) return saveTrouble(sql, this.endpoint, afterLateAnswer(trouble))
    saveTrouble(sql, this.endpoint, undefined)
    await releaseWaits(sql, this.endpoint)
  }

  lock(sql: Transaction): Promise<Trouble | undefined> {
    return lockTrouble(sql, this.endpoint)
  }

  /** The call waits to try again, or fails if its time is up. `before` is what `lock` gave. */
  async refused(
    transaction: RunTransaction,
    before: Trouble | undefined,
    { message, ...refusal }: Refused,
  ): Promise<Waiting | Fault> {
    const { sql } = transaction
    const now = transaction.now.getTime()
    const { reason, retryAfterMs = 0 } = refusal
    const known = await this.ownWait(sql)
    const refusals = (known?.refusals ?? 0) + 1
    const trouble = afterRefusal(before, { ...refusal, refusals }, now)
    saveTrouble(sql, this.endpoint, trouble)
    // A run that ended during the try has dropped its waits, and nothing would drop this one.
    if (transaction.ended) return { status: 'waiting', topic: modelTopic(this.key, this.call.model), ms: 1 }

    const wait = { ...(known ?? this.newWait(trouble, now)), reason, refusals }
    const leftMs = this.givesUpAt(wait) - now
    if (leftMs <= 0) return this.giveUp(transaction, wait, message)
    if (retryAfterMs > leftMs) {
      const asked = formatDuration(Math.ceil(retryAfterMs / 1000) * 1000)
      return this.giveUp(transaction, wait, `it asks for a further wait of ${asked}. ${message}`)
    }
    wait.notBefore = now + Math.max(retryAfterMs, Math.min(backoffMs(refusals, Math.random()), leftMs))
    if (known === undefined) this.announce(transaction, wait)
    return this.rest(transaction, wait, trouble.closedUntil > wait.notBefore ? trouble : undefined)
  }

  /** The call has failed for good, for a reason of its own. */
  ended({ sql }: RunTransaction): void {
    if (this.standing.waits) dropWait(sql, this.key)
  }

  /** Refusals from before the model's config changed say nothing about the present one. */
  private async ownWait(sql: Sql): Promise<ModelWait | undefined> {
    const { endpoint } = this
    const wait = await findWait(sql, this.key)
    return wait === undefined || wait.endpoint === endpoint ? wait : { ...wait, endpoint, refusals: 0, notBefore: 0 }
  }

  private newWait({ reason }: Trouble, now: number): ModelWait {
    return { endpoint: this.endpoint, reason, refusals: 0, since: now, notBefore: now }
  }

  private givesUpAt({ since }: ModelWait): number {
    return since + this.retryForMs
  }

  /** Another call's error may quote that call's request, so only its kind is passed on. */
  private announce(transaction: RunTransaction, wait: ModelWait): void {
    const until = new Date(this.givesUpAt(wait)).toISOString()
    transaction.emit('model.waiting', this.call.site.path, { model: this.call.model, reason: wait.reason, until })
  }

  private giveUp({ sql }: RunTransaction, { reason }: ModelWait, cause: string): Fault {
    dropWait(sql, this.key)
    const limit = formatDuration(this.retryForMs)
    return fault(
      'model_failed',
      `The model "${this.call.model}" did not answer within its retryFor of ${limit}: ${cause}`,
      reason,
    )
  }

  /** `closed` is given if the call also has to wait for the next probe. */
  private async rest(transaction: RunTransaction, wait: ModelWait, closed: Trouble | undefined): Promise<Waiting> {
    const { key, call } = this
    const now = transaction.now.getTime()
    const givesUpAt = this.givesUpAt(wait)
    let dueAt = wait.notBefore
    if (closed !== undefined) {
      const { closedUntil } = closed
      const ahead = await countDue(transaction.sql, key, wait, closedUntil, closedUntil + PROBE_WINDOW_MS)
      const look = nextLook(closed, { ahead, refusals: wait.refusals }, now, Math.random())
      dueAt = Math.min(Math.max(dueAt, look), givesUpAt)
    }
    const { path: node, key: nodeKey } = call.site
    saveWait(transaction, { ...wait, key, node, nodeKey, model: call.model, givesUpAt, dueAt })
    return { status: 'waiting', topic: modelTopic(key, call.model), ms: Math.max(1, Math.ceil(dueAt - now)) }
  }
}
