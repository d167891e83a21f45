import { z } from 'zod'
import { STEP_TYPES } from '../engine/step-types.js'
import { RISKS } from '../gate/risk.js'
import { ProblemDetail } from './problem.js'

export const DrawnStep = z
  .object({
    type: z.enum(STEP_TYPES),
    description: z.string().optional(),
    uses: z.string().optional().describe('The name of its model, tool, function or subgraph.'),
    risk: z.enum(RISKS).optional().describe("Its tool's risk, where a run has pinned the tool."),
    checks: z.number().int(),
    dataRead: z
      .array(z.array(z.string()))
      .optional()
      .describe("The paths that the graph reads in a wait's event. An empty one is all of the data."),
    get body() {
      return DrawnStep.optional().describe('What a map does with each item.')
    },
  })
  .meta({ id: 'DrawnStep' })
export type DrawnStep = z.infer<typeof DrawnStep>

export const DrawnEdge = z
  .object({
    from: z.string(),
    to: z.string().describe('A node, or with the kind `exit`: `end`, `fail` or `escalate`.'),
    kind: z.enum(['required', 'optional', 'after', 'branch', 'back', 'exit']),
    on: z.enum(['route', 'default', 'error', 'reject']).optional().describe('What leads this way.'),
    if: z.string().optional(),
    max: z.number().int().optional().describe('How many send-backs are allowed.'),
  })
  .meta({ id: 'DrawnEdge' })
export type DrawnEdge = z.infer<typeof DrawnEdge>

export const Drawing = z
  .object({
    name: z.string(),
    nodes: z.array(z.object({ id: z.string(), step: DrawnStep })).describe('In file order.'),
    edges: z.array(DrawnEdge),
  })
  .meta({ id: 'Drawing' })
export type Drawing = z.infer<typeof Drawing>

export const RunDrawing = Drawing.extend({
  subgraphs: z.array(Drawing).describe('Every other graph that the run has pinned.'),
}).meta({ id: 'RunDrawing' })
export type RunDrawing = z.infer<typeof RunDrawing>

export const DraftDrawing = Drawing.extend({ version: z.string(), warnings: z.array(ProblemDetail) }).meta({
  id: 'DraftDrawing',
})
export type DraftDrawing = z.infer<typeof DraftDrawing>
