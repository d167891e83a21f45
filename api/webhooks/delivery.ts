// Sends events as Standard Webhooks, at least once each.

import { createHmac } from 'node:crypto'
import { SetupError } from '../../config/error.js'
import { signingKey, USUAL_WEBHOOK_EVENTS, type WebhookConfig } from '../../core/contract/webhook.js'
import { causeOf, messageOf } from '../../core/errors/thrown.js'
import {
  type EventId,
  findWebhookEvent,
  LONGEST_WEBHOOK_NAME,
  setSubscriptions,
  type WebhookEvent,
  webhookTask,
} from '../../store/webhooks.js'
import type { ApiContext } from '../context.js'
import type { Task, Tasks } from '../work/task.js'

const CONCURRENCY = 20
const TIMEOUT_MS = 15_000
const GONE = 410
const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000]
const WAITS_MS = [
  SECOND,
  5 * SECOND,
  30 * SECOND,
  2 * MINUTE,
  10 * MINUTE,
  30 * MINUTE,
  2 * HOUR,
  5 * HOUR,
  10 * HOUR,
  24 * HOUR,
]
const LONGEST_RETRY_AFTER_MS = 24 * HOUR

export function subscribeWebhooks({ config, database }: ApiContext): Promise<void> {
  const subscriptions = Object.entries(config.webhooks).map(([name, { events = USUAL_WEBHOOK_EVENTS }]) => ({
    name,
    events,
  }))
  return setSubscriptions(database, subscriptions)
}

function requestOf({ secret }: WebhookConfig, delivery: WebhookEvent): RequestInit {
  const { runId, seq, type, node, at, data, graph, version, metadata, owner, tenant } = delivery
  const about = { runId, graph: { name: graph, version }, metadata, owner, tenant, seq, node }
  const body = JSON.stringify({ type, timestamp: at.toISOString(), data: { ...data, ...about } })
  const id = `msg_${runId}_${seq}`
  const timestamp = String(Math.floor(Date.now() / SECOND))
  const sign = (each: string): string =>
    `v1,${createHmac('sha256', signingKey(each)).update(`${id}.${timestamp}.${body}`).digest('base64')}`
  const headers = {
    'content-type': 'application/json',
    'user-agent': 'Belay',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': [secret].flat().map(sign).join(' '),
  }
  return { method: 'POST', headers, body, redirect: 'manual' }
}

function retryAfterMs(header: string | null): number {
  const ms = /^\d+$/.test(header ?? '') ? Number(header) * SECOND : Date.parse(header ?? '') - Date.now()
  return Math.min(ms || 0, LONGEST_RETRY_AFTER_MS)
}

type Miss = { reason: string; final: boolean; notBeforeMs: number }

async function post(webhook: WebhookConfig, delivery: WebhookEvent, cutOff: AbortSignal): Promise<Miss | undefined> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS)
  try {
    const signal = AbortSignal.any([timeout, cutOff])
    const { ok, status, headers, body } = await fetch(webhook.url, { ...requestOf(webhook, delivery), signal })
    await body?.cancel().catch(() => {})
    if (ok) return undefined
    return { reason: `HTTP ${status}`, final: status === GONE, notBeforeMs: retryAfterMs(headers.get('retry-after')) }
  } catch (error) {
    cutOff.throwIfAborted()
    // Reading `timeout` here also keeps it from being collected, which `AbortSignal.any` does not.
    const reason = timeout.aborted ? `No answer in ${TIMEOUT_MS} ms` : messageOf(causeOf(error))
    return { reason, final: false, notBeforeMs: 0 }
  }
}

function deliveryTask({ database, log }: ApiContext, name: string, webhook: WebhookConfig): Task<EventId> {
  return {
    concurrency: CONCURRENCY,
    async run(event, { tries, signal }) {
      const delivery = await findWebhookEvent(database, name, event)
      const miss = delivery && (await post(webhook, delivery, signal))
      if (miss === undefined) return
      const facts = { webhook: name, ...event, tries, reason: miss.reason }
      const waitMs = WAITS_MS[tries - 1]
      if (miss.final || waitMs === undefined)
        return log.error(facts, 'A webhook was not delivered, and will not be tried again')
      log.warn(facts, 'A webhook was not delivered, and will be tried again')
      return { againInMs: Math.max(waitMs, miss.notBeforeMs) }
    },
  }
}

/** Each webhook has a task of its own, so that a slow one holds up no other. */
export function webhookTasks(context: ApiContext): Tasks {
  const webhooks = Object.entries(context.config.webhooks)
  if (webhooks.some(([name]) => name.length > LONGEST_WEBHOOK_NAME))
    throw new SetupError(`A webhook's name may have at most ${LONGEST_WEBHOOK_NAME} characters.`)
  return Object.fromEntries(
    webhooks.map(([name, webhook]) => [webhookTask(name), deliveryTask(context, name, webhook)]),
  )
}
