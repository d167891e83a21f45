import { z } from 'zod'
import { FAILURE_CODES } from '../errors/failure.js'
import { LONGEST_METADATA_VALUE } from '../search/run-text.js'
import { label, moment, ownerName, timestamp } from './values.js'

const MOST_METADATA_FILTERS = 20

const metadataValues = z
  .record(label, z.string().max(LONGEST_METADATA_VALUE))
  .refine((all) => Object.keys(all).length <= MOST_METADATA_FILTERS, `At most ${MOST_METADATA_FILTERS} are allowed`)

/** Zod drops this name without a word, and the filter would then keep more runs than were asked for. */
function refuseProto(given: Record<string, string>, context: z.RefinementCtx): unknown {
  if (Object.hasOwn(given ?? {}, '__proto__'))
    context.addIssue({ code: 'custom', path: ['__proto__'], message: 'Runs cannot be found by this name' })
  return given
}

/** What lists of runs, groups of failures and bulk retries can all be narrowed by. */
export const RunFilter = z.strictObject({
  q: z
    .string()
    .max(200)
    .regex(/\S/, 'Must not be blank')
    .optional()
    .describe('Words or "phrases" that all occur in the input, output, error or metadata, or the start of the id.'),
  metadata: z
    .preprocess(refuseProto, metadataValues)
    .optional()
    .describe('Values that the metadata has, as text. The name of a nested one has dots.'),
  graph: label.optional(),
  version: label.optional(),
  thread: label.optional(),
  tenant: label.optional(),
  owner: ownerName.optional(),
  code: z.enum(FAILURE_CODES).optional().describe("The run's `error.code`."),
  group: z
    .string()
    .regex(/^[\da-f]{16}$/, "Not a run's failureGroup")
    .optional()
    .describe("The run's `failureGroup`."),
  from: moment.optional().describe('Only runs submitted at or after this time. A bare date is midnight in UTC.'),
  to: moment.optional().describe('Only runs submitted before this time.'),
})
export type RunFilter = z.infer<typeof RunFilter>

export const FailureGroup = z
  .object({
    id: z.string().describe('Pass as `group` to list or retry its runs.'),
    graph: z.string(),
    code: z.enum(FAILURE_CODES),
    reason: z.string().nullable(),
    node: z.string().nullable().describe('Such as `bugs[].fix`, for all items of a map.'),
    pattern: z.string().describe('The message, with `…` for what differs from run to run.'),
    runs: z.number().int(),
    firstFailedAt: timestamp,
    lastFailedAt: timestamp,
    example: z.object({ id: z.string(), message: z.string() }).describe('Its newest run.'),
  })
  .meta({ id: 'FailureGroup' })
export type FailureGroup = z.infer<typeof FailureGroup>
