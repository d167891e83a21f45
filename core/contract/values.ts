import { z } from 'zod'
import { DURATION_HINT, parseDuration } from '../values/duration.js'
import { isJsonObject, type Json, type JsonObject } from '../values/json.js'

// These check what has already been parsed from JSON, and pass it on untouched.
export const anyJson = z.unknown() as z.ZodType<Json, Json>
export const jsonObject = z.unknown().refine(isJsonObject, 'Expected an object').meta({ type: 'object' }) as z.ZodType<
  JsonObject,
  JsonObject
>

export const count = z.number().int()
/** It is null when there is nothing to divide by, or a part of it is unknown. */
export const figure = z.number().nullable()

export const timestamp = z.string().meta({ format: 'date-time' })

/** Text that Belay looks things up by. */
export const label = z
  .string()
  .min(1)
  .max(200)
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'Must not hold control characters or half of a surrogate pair')

/** The pattern goes into the OpenAPI document, so it lists its ranges: many languages cannot read `\p{Cc}`. */
export const printableText = z
  .string()
  // biome-ignore lint/suspicious/noControlCharactersInRegex: They are what it refuses.
  .regex(/^[^\x00-\x1f\x7f-\x9f]+$/, 'Must not be empty or hold control characters')

export const ownerName = printableText.max(2000)

export const duration = z.string().refine((text) => Boolean(parseDuration(text)), `Not a duration: ${DURATION_HINT}`)

/** What lists are filtered by. A bare date is midnight in UTC. */
export const moment = z.union([z.iso.datetime({ offset: true }), z.iso.date()], 'Expected an ISO 8601 date or time')

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ data: z.ZodArray<Item>; next: z.ZodNullable<z.ZodString> }> {
  return z.object({ data: z.array(item), next: z.string().nullable().describe('Pass as `after` for the next page.') })
}
export type Page<Item> = { data: Item[]; next: string | null }
