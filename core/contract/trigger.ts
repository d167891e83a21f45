import { z } from 'zod'
import type { Json } from '../values/json.js'
import { timestamp } from './values.js'

export const TRIGGER_SCHEMES = ['standard', 'github', 'stripe'] as const
export type TriggerScheme = (typeof TRIGGER_SCHEMES)[number]

/** Its expressions see `body` and `headers`. Those of `input` also see `files`. */
export type TriggerConfig = {
  graph: string
  /** How deliveries are signed. By default `standard`, for Standard Webhooks. */
  scheme?: TriggerScheme
  /** With a list, any of them may have signed, so that a secret can be replaced. */
  secret: string | string[]
  /** The run's input. By default, the body. */
  input?: Json
  /** A delivery for which this is false is ignored. */
  if?: string
  thread?: string
  /** Whose the runs are. By default, the operator's. */
  tenant?: string
  /** The person that the runs are for, within `tenant`. They own them, and `selfApproval: false` applies to them. */
  user?: string
  /** The files inside a JSON body, as a list of `{ name, type, base64 }`. */
  files?: Json
}

export const DELIVERY_STATUSES = ['started', 'ignored', 'refused', 'received'] as const
export type DeliveryStatus = (typeof DELIVERY_STATUSES)[number]

export const Delivery = z
  .object({
    id: z.string(),
    deliveryId: z.string().nullable().describe("The sender's id for it."),
    signed: z.boolean().describe('If not, it stands for all requests that were refused with this `code`.'),
    status: z.enum(DELIVERY_STATUSES).describe('`received` is still being handled, or was cut off.'),
    code: z.string().nullable(),
    reason: z
      .string()
      .nullable()
      .describe("Why it started no run. A refusal's is erased after 30 days, or a shorter `retention`."),
    runId: z.string().nullable().describe('Null again once the run is deleted.'),
    arrivals: z.number().int().describe('How often it came.'),
    firstAt: timestamp,
    lastAt: timestamp,
  })
  .meta({ id: 'Delivery' })
export type Delivery = z.infer<typeof Delivery>

export const Trigger = z
  .object({ name: z.string(), graph: z.string(), scheme: z.enum(TRIGGER_SCHEMES), latest: Delivery.nullable() })
  .meta({ id: 'Trigger' })
export type Trigger = z.infer<typeof Trigger>

export const DeliveryReceipt = z
  .object({ status: z.enum(['started', 'repeated', 'ignored']), runId: z.string().nullable() })
  .meta({ id: 'DeliveryReceipt' })
export type DeliveryReceipt = z.infer<typeof DeliveryReceipt>
