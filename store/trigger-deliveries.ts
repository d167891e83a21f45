// What triggers have been sent. The same rows keep a delivery from starting two runs.

import type { Delivery, DeliveryStatus } from '../core/contract/trigger.js'
import type { Page } from '../core/contract/values.js'
import type { Seal } from '../core/triggers/headers.js'
import { json, type Sql } from './database.js'
import { filters, paginate } from './paging.js'

export type DeliveryKey = { trigger: string; fingerprint: string }
type Reason = { code: string; reason: string }
type KnownDelivery = { status: DeliveryStatus; runId: string | null; seal: Seal }

const ARRIVES_AGAIN = `on conflict (trigger, fingerprint) do update
  set seq = default, last_at = now(), arrivals = trigger_deliveries.arrivals + excluded.arrivals`

/** Gives what is known of the delivery, with the seal of its first arrival. */
export async function noteArrival(sql: Sql, key: DeliveryKey, id: string | null, seal: Seal): Promise<KnownDelivery> {
  const [known] = await sql.rows<KnownDelivery>(
    `insert into trigger_deliveries (trigger, fingerprint, delivery_id, seal, status, arrivals)
     values ($1, $2, $3, $4, 'received', 1) ${ARRIVES_AGAIN} returning status, run_id as "runId", seal`,
    [key.trigger, key.fingerprint, id, json(seal)],
  )
  if (known === undefined) throw new Error('A delivery was neither added nor found.')
  return known
}

export async function countUnsigned(sql: Sql, trigger: string, { code, reason }: Reason, count: number): Promise<void> {
  await sql.rows(
    `insert into trigger_deliveries (trigger, fingerprint, status, code, reason, arrivals)
     values ($1, 'unsigned ' || $2, 'refused', $2, $3, $4) ${ARRIVES_AGAIN}, reason = excluded.reason`,
    [trigger, code, reason, count],
  )
}

type Settlement = { status: 'started'; runId: string } | ({ status: 'ignored' | 'refused' } & Reason)

/** Says false, and changes nothing, if the delivery has started a run already. */
export async function settleDelivery(sql: Sql, key: DeliveryKey, settlement: Settlement): Promise<boolean> {
  const { status, runId, code, reason }: { status: string; runId?: string } & Partial<Reason> = settlement
  const rows = await sql.rows(
    `update trigger_deliveries set status = $3, run_id = $4, code = $5, reason = $6
     where trigger = $1 and fingerprint = $2 and status <> 'started' returning status`,
    [key.trigger, key.fingerprint, status, runId, code, reason],
  )
  return rows.length > 0
}

/** Only the refusal of a signed delivery can quote its body. Its code stays. */
export async function eraseOldReasons(sql: Sql, ageMs: number): Promise<void> {
  await sql.rows(
    `update trigger_deliveries set reason = null
     where status = 'refused' and seal is not null and reason is not null and last_at <= now() - $1 * interval '1 ms'`,
    [ageMs],
  )
}

export async function runOfDelivery(sql: Sql, { trigger, fingerprint }: DeliveryKey): Promise<string | null> {
  const [row] = await sql.rows<{ runId: string | null }>(
    'select run_id as "runId" from trigger_deliveries where trigger = $1 and fingerprint = $2',
    [trigger, fingerprint],
  )
  return row?.runId ?? null
}

type Row = Omit<Delivery, 'firstAt' | 'lastAt'> & { seq: number; firstAt: Date; lastAt: Date }

export async function listDeliveries(
  sql: Sql,
  trigger: string,
  { status, after, limit }: { status?: DeliveryStatus; after?: number; limit: number },
): Promise<Page<Delivery>> {
  const { where, values } = filters([
    ['trigger = ?', trigger],
    ['status = ?', status],
    ['seq < ?', after],
  ])
  const found = await sql.rows<Row>(
    `select seq, fingerprint as id, delivery_id as "deliveryId", seal is not null as signed, status, code, reason,
       run_id as "runId", arrivals, first_at as "firstAt", last_at as "lastAt"
     from trigger_deliveries where ${where} order by seq desc limit $${values.length + 1}`,
    [...values, limit + 1],
  )
  const { rows, next } = paginate(found, limit, ({ seq }) => seq)
  const data = rows.map(({ seq, firstAt, lastAt, ...delivery }) => ({
    ...delivery,
    firstAt: firstAt.toISOString(),
    lastAt: lastAt.toISOString(),
  }))
  return { data, next }
}
