// One journalled, metered call to a model. Every purpose goes through here.

import type { ModelConfig, TokenUsage } from '../../core/contract/model.js'
import type { ModelCallPurpose } from '../../core/contract/model-call.js'
import type { EventData } from '../../core/engine/log.js'
import { isOutageReason, type Trouble } from '../../core/loop/outage.js'
import { digest } from '../../core/values/digest.js'
import { own } from '../../core/values/json.js'
import { estimateTokens } from '../../harness/context/estimate.js'
import { leastOutputCap } from '../../harness/models/ai-sdk/claude-thinking.js'
import { costOf, priceOf } from '../../harness/models/cost.js'
import { complete } from '../../harness/models/gateway.js'
import { ModelError, type ModelErrorKind, type ModelReply, type ModelRequest } from '../../harness/models/types.js'
import { redactExchange } from '../../harness/redaction/exchange.js'
import { findEntry, type JournalEntry, release, stillHolds, storeReply } from '../../store/journal.js'
import { type Spent, settle } from '../../store/ledger.js'
import { dropWait, type EndpointStatus } from '../../store/outages.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { enter, enterWhenFree, NOT_YET, persist, takenOver, tryAgain } from '../enter.js'
import { overBudget, safeMessageOf } from '../faults.js'
import type { Services } from '../services.js'
import type { Envelope, ModelCall, ModelFault, ModelResult, Waiting } from '../types.js'
import { seekWorker } from '../workers/referral.js'
import { type Admitted, admitCall } from './admission.js'
import { CallRecord, type Source } from './call-record.js'
import type { DeltaStream } from './delta-stream.js'
import { OutageWatch, type Refused } from './outage.js'

/** `request` is what the journal's key is made of, besides the call's place. */
export type Asking = { envelope: Envelope; call: ModelCall; purpose: ModelCallPurpose; request: unknown }

export interface Exchange<Reply> {
  request: Omit<ModelRequest, 'callIdSeed'>
  source?: Source
  /** Checks the reply, and says how to store it. It may throw a ModelError to have the model asked again. */
  read(reply: ModelReply): (transaction: RunTransaction) => Promise<{ reply: Reply; audit?: EventData }>
  /** What to answer in place of a failure of these kinds. */
  onError?: Partial<Record<ModelErrorKind, Reply>>
}

/** Gives the exchange to make, or the reply if none is needed. */
export type Prepare<Reply> = (
  model: ModelConfig,
  key: string,
) => Promise<Exchange<Reply> | { instead: Reply | ModelFault }>

type Try<Reply> = Asking &
  Admitted & {
    model: ModelConfig
    exchange: Exchange<Reply>
    stream: DeltaStream
    watch: OutageWatch
    record: CallRecord
    startedAt: number
  }

const TOO_LATE = 'Its reply was not used, as another try had taken the call over.'

function spentOn(model: ModelConfig, usage: TokenUsage): Spent {
  const free = usage.inputTokens + usage.outputTokens === 0
  const price = priceOf(model)
  return { usage, costUsd: price === undefined ? (free ? 0 : null) : costOf(usage, price) }
}

/** Charges the try, and gives the fields that its event has whatever the outcome. */
async function account<Reply>(
  transaction: RunTransaction,
  attempt: Try<Reply>,
  usage: TokenUsage | null,
): Promise<EventData> {
  const { reservation, call, purpose } = attempt
  const spent = usage && spentOn(attempt.model, usage)
  if (spent !== null) await settle(transaction, reservation, spent)
  const { key: step, number } = reservation.claim
  return {
    model: call.model,
    purpose,
    step,
    attempt: number,
    usage,
    costUsd: spent?.costUsd ?? null,
    durationMs: Date.now() - attempt.startedAt,
  }
}

async function succeed<Reply>(services: Services, attempt: Try<Reply>, reply: ModelReply): Promise<Reply | ModelFault> {
  const { call, cappedBy } = attempt
  const { claim } = attempt.reservation
  if (reply.finish === 'length' && cappedBy !== undefined)
    return fail(services, attempt, reply.usage, overBudget(cappedBy.account, cappedBy.unit))
  const store = attempt.exchange.read(reply)
  const stored = await persist(
    services,
    attempt.envelope.runId,
    async (transaction, standing: EndpointStatus) => {
      await attempt.watch.answered(transaction, standing)
      const [data, holds] = await Promise.all([
        account(transaction, attempt, reply.usage),
        stillHolds(transaction.sql, claim),
        attempt.record.storeRequest(transaction),
      ])
      attempt.record.close(transaction, holds ? undefined : TOO_LATE)
      if (!holds) return undefined
      const { reply: result, audit } = await store(transaction)
      await storeReply(transaction, { key: claim.key, nodeKey: call.site.key, reply: result })
      await attempt.stream.emitRest(transaction)
      const repairs = reply.repairs.length > 0 ? reply.repairs : undefined
      transaction.emit(
        'model.called',
        call.site.path,
        { ...data, finish: reply.finish, repairs, ...audit },
        { callKey: claim.key },
      )
      return { result }
    },
    (sql) => attempt.watch.read(sql),
  )
  if (stored === undefined) throw takenOver()
  return stored.result
}

type TryEnd<Reply> = { message: string; failures: number; final?: Reply | ModelFault }

async function recordEnd<Reply>(
  transaction: RunTransaction,
  attempt: Try<Reply>,
  data: EventData,
  { message, final }: Omit<TryEnd<Reply>, 'failures'>,
): Promise<void> {
  const { site } = attempt.call
  const { claim } = attempt.reservation
  if (final !== undefined) {
    attempt.watch.ended(transaction)
    await storeReply(transaction, { key: claim.key, nodeKey: site.key, reply: final })
  }
  if (attempt.stream.sent) transaction.emit('model.reset', site.path, { step: claim.key, attempt: claim.number })
  transaction.emit('model.failed', site.path, { ...data, error: message, final: final !== undefined })
}

/** Charges and records a try that has failed, and gives up its claim. Gives its event's fields if it still had that. */
async function giveUpTry<Reply>(
  transaction: RunTransaction,
  attempt: Try<Reply>,
  usage: TokenUsage | null,
  { message, failures }: TryEnd<Reply>,
): Promise<EventData | undefined> {
  const data = await account(transaction, attempt, usage)
  const [held] = await Promise.all([
    release(transaction.sql, attempt.reservation.claim, failures),
    attempt.record.storeRequest(transaction),
  ])
  attempt.record.close(transaction, message)
  return held ? data : undefined
}

/** Says whether the try still had its claim. */
function endTry<Reply>(
  services: Services,
  attempt: Try<Reply>,
  usage: TokenUsage | null,
  ending: TryEnd<Reply>,
): Promise<boolean> {
  return persist(services, attempt.envelope.runId, async (transaction) => {
    const data = await giveUpTry(transaction, attempt, usage, ending)
    if (data === undefined) return false
    await recordEnd(transaction, attempt, data, ending)
    return true
  })
}

async function fail<Reply>(
  services: Services,
  attempt: Try<Reply>,
  usage: TokenUsage | null,
  fault: ModelFault,
  final: Reply | ModelFault = fault,
): Promise<Reply | ModelFault> {
  if (await endTry(services, attempt, usage, { message: fault.message, failures: attempt.failures + 1, final }))
    return final
  throw takenOver()
}

/** The activity ends, and the workflow's timer brings the call back. The try does not count among its attempts. */
async function waitOut<Reply>(
  services: Services,
  attempt: Try<Reply>,
  usage: TokenUsage | null,
  refusal: Refused,
): Promise<Waiting | ModelFault> {
  const { watch, failures } = attempt
  const reply = await persist(
    services,
    attempt.envelope.runId,
    async (transaction, trouble: Trouble | undefined) => {
      const data = await giveUpTry(transaction, attempt, usage, { message: refusal.message, failures })
      if (data === undefined) return undefined
      const next = await watch.refused(transaction, trouble, refusal)
      await recordEnd(transaction, attempt, data, {
        message: refusal.message,
        final: next.status === 'failed' ? next : undefined,
      })
      return next
    },
    (sql) => watch.lock(sql),
  )
  if (reply === undefined) throw takenOver()
  return reply
}

async function handleError<Reply>(
  services: Services,
  attempt: Try<Reply>,
  error: unknown,
): Promise<ModelResult<Reply>> {
  const { call, model, failures } = attempt
  const message = safeMessageOf(services, error)
  if (!(error instanceof ModelError)) {
    // It was stopped from outside, which is not the model's failure.
    await endTry(services, attempt, null, { message, failures })
    throw tryAgain(message)
  }
  const { retryable, retryAfterMs, usage } = error.details
  if (retryable && isOutageReason(error.kind) && attempt.watch.isPatient)
    return waitOut(services, attempt, usage, { reason: error.kind, retryAfterMs, message })
  if (retryable && failures + 1 < call.attempts) {
    await endTry(services, attempt, usage, { message, failures: failures + 1 })
    throw tryAgain(message, retryAfterMs || undefined)
  }
  // A refusal is about the request, and is for the graph to route on rather than for another model to try.
  const fallback = error.kind === 'content_filter' ? undefined : model.fallback
  const fault: ModelFault = {
    status: 'failed',
    code: 'model_failed',
    reason: error.kind,
    message: `The model "${call.model}" failed: ${message}`,
    fallback,
  }
  return fail(services, attempt, usage, fault, attempt.exchange.onError?.[error.kind])
}

export async function askModel<Reply>(
  services: Services,
  asking: Asking,
  prepare: Prepare<Reply>,
): Promise<ModelResult<Reply>> {
  const { envelope, call, purpose } = asking
  const { site } = call
  const key = digest(
    purpose,
    envelope.runId,
    site.key,
    site.visit,
    site.attempt,
    call.position,
    call.model,
    asking.request,
  )
  const model = own(services.config.models, call.model)
  const exchange = model && (await prepare(model, key))
  if (model === undefined || exchange === undefined || 'instead' in exchange) {
    const stored = await enter(services, envelope, ({ sql }) => {
      dropWait(sql, key)
      return findEntry<Reply>(sql, key)
    })
    if (stored?.state === 'done') return stored.reply
    if (exchange !== undefined && 'instead' in exchange) return exchange.instead
    return enter(services, envelope, (transaction) =>
      seekWorker(services, transaction, { ...call, key }, { kind: 'model', name: call.model }),
    )
  }

  const { request, restore } = redactExchange(
    services.harness.redactor,
    exchange.request,
    model.redactPersonalData === true,
  )
  const size = {
    inputTokens: estimateTokens(request),
    outputTokens: request.maxOutputTokens,
    leastOutputTokens: leastOutputCap(model, request),
  }
  const watch = new OutageWatch(key, call, model)
  const record = new CallRecord({
    ...asking,
    model,
    request,
    source: exchange.source,
    redactor: services.harness.redactor,
  })
  const admitted = await enterWhenFree<
    Admitted | { reply: ModelResult<Reply> },
    [JournalEntry<Reply> | undefined, EndpointStatus]
  >(
    services,
    envelope,
    async (transaction, [seen, standing]) => {
      if (seen?.state === 'done') return { reply: seen.reply }
      if (seen?.live) return NOT_YET
      const held = await watch.holdBack(transaction, standing)
      if (held !== undefined) return { reply: held }
      const wanted = { envelope, key, call, name: call.model, model, ...size }
      const verdict = await admitCall(services, transaction, wanted, seen)
      if (typeof verdict === 'symbol') return verdict
      if ('status' in verdict) {
        watch.ended(transaction)
        return { reply: verdict }
      }
      watch.sending(transaction)
      record.open(transaction, verdict.reservation.claim)
      return verdict
    },
    (sql) => Promise.all([findEntry<Reply>(sql, key), watch.read(sql)]),
  )
  if ('reply' in admitted) return admitted.reply

  const { claim } = admitted.reservation
  const stream = services.deltas.open({ runId: envelope.runId, node: site.path, claim })
  const attempt = { ...asking, ...admitted, model, exchange, stream, watch, record, startedAt: Date.now() }
  const onText = purpose === 'turn' ? (text: string) => stream.add(text) : undefined
  return services.leases.hold(claim, async (signal) => {
    try {
      const sent = {
        ...request,
        maxOutputTokens: admitted.maxOutputTokens,
        oneOff: purpose !== 'turn',
        callIdSeed: key,
      }
      const { dispatcher } = services.harness
      const reply = await complete(model, sent, {
        signal,
        onText,
        onRequest: (body) => record.sent(body),
        dispatcher,
      }).finally(() => stream.close())
      const message = restore(reply.message)
      record.answered(reply, message)
      return await succeed(services, attempt, { ...reply, message })
    } catch (error) {
      if (error instanceof ModelError || signal.aborted) return handleError(services, attempt, error)
      throw error
    }
  })
}
