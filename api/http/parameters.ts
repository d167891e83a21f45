// Schemas and helpers that several routes share.

import type { FastifyReply } from 'fastify'
import { z } from 'zod'
import { ProblemDocument } from '../../core/contract/problem.js'
import { label } from '../../core/contract/values.js'

export const idParams = z.object({ id: label })

/** Such as `bugs[3].fix`. */
export const nodePath = z.string().regex(/^[\w.[\]~-]{1,2000}$/, 'Not a node path, such as draft or bugs[3].fix')

export const cursor = z.coerce.number().int().min(0).optional().describe("The previous page's `next`.")

export function limit(usual: number, most: number): z.ZodDefault<z.ZodCoercedNumber> {
  return z.coerce.number().int().min(1).max(most).default(usual)
}

export const waitSeconds = z.coerce.number().min(0).max(300).default(0)

export const dryRun = z.strictObject({ dryRun: z.stringbool().default(false).describe('Only say what would be done.') })

/** The standard has the value in quotes, and most clients send it bare. */
export const idempotencyHeader = z.looseObject({
  'idempotency-key': label.transform((key) => key.replace(/^"(.+)"$/, '$1')).optional(),
})

/** A route's replies, for the OpenAPI document. */
export function replies<Success extends Record<number, unknown>>(success: Success): Success {
  return {
    ...success,
    default: { description: 'A problem', content: { 'application/problem+json': { schema: ProblemDocument } } },
  }
}

export const binary = z.unknown().meta({ type: 'string', format: 'binary' })

/** It has no type, since OpenAPI 3.1 does not say whether one would describe the whole stream or each event. */
export const eventStream = z.unknown().meta({ format: 'event-stream' })

export const downloadReplies = replies({
  200: { description: 'The file, with its own content type.', content: { '*/*': { schema: binary } } },
})

export const noContent = replies({ 204: z.undefined().describe('Done.') })

/** Aborts when the client has gone away. */
export function whileConnected(reply: FastifyReply): AbortSignal {
  if (reply.raw.destroyed) return AbortSignal.abort()
  const controller = new AbortController()
  reply.raw.once('close', () => controller.abort())
  return controller.signal
}
