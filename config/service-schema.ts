// The sections of the config that say who may use the API, and whom it tells.

import { z } from 'zod'
import type { ApiKey, Config } from '../core/contract/config.js'
import { label } from '../core/contract/values.js'
import { signingKey, WEBHOOK_EVENTS, type WebhookConfig } from '../core/contract/webhook.js'
import { MAX_VALUE_BYTES } from '../core/values/value-error.js'
import { count, fields, httpUrl, name, text, usd } from './fields.js'

const DEFAULT_BODY_BYTES = 10 * 1024 * 1024
const DEFAULT_REQUESTS_PER_MINUTE = 30_000
const DEFAULT_WRONG_KEYS_PER_MINUTE = 20
const SECRET = /^whsec_([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/

const bodyBytes = count.max(MAX_VALUE_BYTES, `must be at most ${MAX_VALUE_BYTES} (32 MiB)`)

export const key: z.ZodType<ApiKey> = fields({
  name: text,
  key: text.regex(/^[!-~]*$/, 'must be printable ASCII without spaces, to fit in a header').optional(),
  sha256: z
    .string()
    .regex(/^[0-9a-f]{64}$/i, 'must be 64 hex digits')
    .toLowerCase()
    .optional(),
  roles: z.array(text).min(1, 'needs at least one role, such as submit, approve, read or admin'),
  tenant: label.optional(),
  graphs: z.array(text).min(1, 'needs at least one graph').optional(),
  requestsPerMinute: count.optional(),
  maxBodyBytes: bodyBytes.optional(),
}).refine(
  ({ key, sha256 }) => (key === undefined) !== (sha256 === undefined),
  'needs exactly one of key and sha256 (is its environment variable set?)',
)

const spendingLimit = fields({
  usd: usd.optional(),
  tokens: z.int().nonnegative().optional(),
  per: z.enum(['day', 'month'], 'must be day or month').optional(),
}).refine(({ usd, tokens }) => usd !== undefined || tokens !== undefined, 'needs usd or tokens')

export const tenants: z.ZodType<Config['tenants']> = z.record(
  label,
  fields({ budget: spendingLimit.optional(), concurrency: count.optional() }),
)

const NOT_A_PROXY = 'must be the address of a proxy, or a range such as 10.0.0.0/8'
const proxy = z
  .union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], NOT_A_PROXY)
  .refine((range) => !range.endsWith('/0'), 'would let anyone choose their own address')

/** As a browser writes it in the Origin header, which is compared letter by letter. */
const origin = z
  .string()
  .refine(
    (given) => /^https?:\/\/[^*]+$/.test(given) && URL.canParse(given) && new URL(given).origin === given,
    'must be an origin such as https://app.example.com: in lower case, with no path, default port or *',
  )

export const api: z.ZodType<Config['api'], object> = fields({
  requestsPerMinute: count.default(DEFAULT_REQUESTS_PER_MINUTE),
  maxBodyBytes: bodyBytes.default(DEFAULT_BODY_BYTES),
  wrongKeysPerMinute: count.default(DEFAULT_WRONG_KEYS_PER_MINUTE),
  trustProxy: z.array(proxy, "must be a list of the proxies' addresses or ranges").optional(),
  cors: z.array(origin, 'must be a list of origins').optional(),
})

export function isSigningSecret(value: unknown): boolean {
  if (typeof value !== 'string' || !SECRET.test(value)) return false
  const { length } = signingKey(value)
  return length >= 24 && length <= 64
}

const webhook: z.ZodType<WebhookConfig> = fields({
  url: httpUrl.refine((url) => !/^https?:\/\/[^/?#]*@/i.test(url), 'must not hold a user name or password'),
  secret: z.custom<string | string[]>(
    (value) => (Array.isArray(value) ? value.length > 0 && value.every(isSigningSecret) : isSigningSecret(value)),
    'must be whsec_ and 24 to 64 bytes in base64, or a list of such. Make one with: echo whsec_$(openssl rand -base64 32)',
  ),
  events: z.array(z.enum(WEBHOOK_EVENTS)).min(1, 'needs at least one event').optional(),
})

export const webhooks = z.record(name, webhook)
