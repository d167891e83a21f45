import { resolve } from 'node:path'
import { z } from 'zod'
import type { Config } from '../core/contract/config.js'
import { parseDuration } from '../core/values/duration.js'
import { channels, person } from './channel-schema.js'
import { count, duration, fields, text } from './fields.js'
import { graphsSchema } from './graph-schema.js'
import { harnessSections } from './harness-schema.js'
import { modelSchema } from './model-schema.js'
import { oidc } from './oidc-schema.js'
import { policy } from './policy-schema.js'
import { api, key, tenants, webhooks } from './service-schema.js'
import { tool } from './tool-schema.js'
import { triggers } from './trigger-schema.js'

const DEFAULT_HEARTBEAT_TIMEOUT_MS = 5000
/** Temporal Cloud bills each heartbeat, and counts it against the namespace's rate limit. */
const CLOUD_HEARTBEAT_TIMEOUT_MS = 60_000
const CLOUD_ADDRESS = /\.(tmprl\.cloud|api\.temporal\.io)\.?(:\d+)?$/i
const DEFAULT_MISSING_TIMEOUT_MS = 300_000

const workerFields = fields({
  heartbeatTimeout: duration.optional(),
  missingTimeout: duration.optional(),
  continueAsNewAfter: count.optional(),
})

/** Checks each field by itself, fills in defaults, and resolves paths from `folder`. */
export function configSchema(folder: string, temporalAddress: string = ''): z.ZodType<Config> {
  const heartbeatMs = CLOUD_ADDRESS.test(temporalAddress) ? CLOUD_HEARTBEAT_TIMEOUT_MS : DEFAULT_HEARTBEAT_TIMEOUT_MS
  const worker = workerFields.transform(({ heartbeatTimeout, missingTimeout, ...rest }) => ({
    ...rest,
    heartbeatTimeoutMs: parseDuration(heartbeatTimeout) ?? heartbeatMs,
    missingTimeoutMs: parseDuration(missingTimeout) ?? DEFAULT_MISSING_TIMEOUT_MS,
  }))
  const path = text.transform((value) => resolve(folder, value))
  const harness = harnessSections(folder)
  return fields({
    models: z.record(text, modelSchema(path)).default({}),
    tools: z.array(tool).default([]),
    policies: z.array(policy).default([]),
    keys: z.array(key).default([]),
    oidc: oidc.optional(),
    people: z.array(person).default([]),
    channels: channels.default({}),
    tenants: tenants.default({}),
    selfApproval: z.boolean().default(true),
    api: api.prefault({}),
    webhooks: webhooks.default({}),
    triggers: triggers.default({}),
    retention: duration.optional(),
    graphs: graphsSchema(folder),
    worker: worker.prefault({}),
    ...harness,
    mcp: harness.mcp.default({}),
  })
}
