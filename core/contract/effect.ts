import { z } from 'zod'
import { anyJson, jsonObject, timestamp } from './values.js'

const EFFECT_STATUSES = ['done', 'unknown', 'undone', 'undo_failed'] as const

export const Effect = z
  .object({
    id: z.string().describe("The call's `idempotencyKey`."),
    node: z.string(),
    tool: z.string(),
    args: jsonObject,
    result: anyJson,
    status: z.enum(EFFECT_STATUSES).describe('`unknown` while the call is under way, and after it was cut off.'),
    undoable: z.boolean().describe('Whether its tool or node has an `undo`. Without one it stands.'),
    runId: z.string().describe('The run that made it. A fork also lists those of its source that it relies on.'),
    at: timestamp,
  })
  .meta({ id: 'Effect' })
export type Effect = z.infer<typeof Effect>
export type EffectStatus = Effect['status']
