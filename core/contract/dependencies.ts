import { z } from 'zod'
import { RISKS } from '../gate/risk.js'
import { jsonObject } from './values.js'

export const MOST_RUN_IDS = 100

const RunGroup = z.object({
  graph: z.string(),
  version: z.string(),
  runs: z.number().int(),
  runIds: z.array(z.string()).describe(`The oldest ${MOST_RUN_IDS} at most.`),
  tools: z.array(z.object({ name: z.string(), risk: z.enum(RISKS), input: jsonObject })),
  models: z.array(z.string()),
  functions: z.array(z.string()).optional().describe('Those of its `code` nodes and checks, if it has any.'),
})
export type RunGroup = z.infer<typeof RunGroup>

export const Dependencies = z
  .object({
    groups: z.array(RunGroup).describe('The unfinished runs, grouped by what they pinned when they were accepted.'),
    policies: z.array(jsonObject).describe('Those of the worker that started last.'),
  })
  .meta({ id: 'Dependencies' })
export type Dependencies = z.infer<typeof Dependencies>
