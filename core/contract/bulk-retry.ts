import { z } from 'zod'
import { FAILURE_CODES } from '../errors/failure.js'
import { RunFilter } from './run-search.js'
import { label, timestamp } from './values.js'

const time = z.iso
  .datetime({ offset: true, error: 'Not a time with its zone, such as 2026-03-01T09:30:00Z' })
  .refine((text) => Date.parse(text) >= 0, 'Must not be before 1970')

export const BulkRetryRequest = z
  .strictObject({
    ...RunFilter.shape,
    reason: label.optional().describe("The run's `error.reason`, such as `unavailable`."),
    failedAfter: time.optional(),
    failedBefore: time
      .optional()
      .describe(
        'Required, except in a dry run, which gives one. A run that fails again does so later, so a repeat leaves it alone.',
      ),
    overrule: z.boolean().optional().describe('Also retries runs that a person rejected, or had undone.'),
    after: z
      .string()
      .regex(/^\d{1,15}$/, "Not an earlier reply's next")
      .optional()
      .describe("The previous reply's `next`."),
    limit: z.number().int().min(1).max(500).optional().describe('The most runs to retry or skip. By default 100.'),
  })
  .meta({ id: 'BulkRetryRequest' })
export type BulkRetryRequest = z.infer<typeof BulkRetryRequest>

const SKIP_CAUSES = ['rejected', 'undone', 'undoing', 'spending_limit', 'changed'] as const
export type SkipCause = (typeof SKIP_CAUSES)[number]

const Match = z.object({ id: z.string(), graph: z.string(), code: z.enum(FAILURE_CODES), failedAt: timestamp })

export const BulkRetry = z
  .object({
    failedBefore: timestamp,
    retried: z.array(Match).describe('Oldest first. In a dry run, those that would be.'),
    skipped: z.array(Match.extend({ cause: z.enum(SKIP_CAUSES), message: z.string() })),
    next: z.string().nullable().describe('Pass as `after` to go on, even if both lists are empty.'),
  })
  .meta({ id: 'BulkRetry' })
export type BulkRetry = z.infer<typeof BulkRetry>
