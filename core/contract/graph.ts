import { z } from 'zod'
import { ProblemDetail } from './problem.js'
import { jsonObject, label, timestamp } from './values.js'

/** `folder` is a folder in the config's `graphs`, and `file` a file that was pushed. */
export const FILE_VIAS = ['folder', 'file', 'typescript'] as const
const VIAS = ['console', 'api', ...FILE_VIAS] as const
export type Via = (typeof VIAS)[number]

const revision = z.number().int().describe('Counts the changes to the graph. Its `ETag` is this number in quotes.')

export const SavedGraph = z
  .object({ name: z.string(), version: z.string(), revision, warnings: z.array(ProblemDetail) })
  .meta({ id: 'SavedGraph' })
export type SavedGraph = z.infer<typeof SavedGraph>

export const GraphRevision = z
  .object({
    revision: z.number().int(),
    action: z.enum(['saved', 'restored', 'archived', 'unarchived']),
    version: z.string(),
    via: z.enum(VIAS).nullable().describe('As the client said. Null if it was saved before Belay recorded that.'),
    by: z.string().nullable().describe('Null if it came from the config, or is not known or not yours to know.'),
    at: timestamp,
  })
  .meta({ id: 'GraphRevision' })
export type GraphRevision = z.infer<typeof GraphRevision>

export const GraphFile = z
  .object({
    via: z.enum(FILE_VIAS),
    path: z.string().nullable(),
    state: z
      .enum(['live', 'overridden', 'conflict'])
      .describe('`overridden`: an edit has replaced its text. `conflict`: it has changed, and that was not taken.'),
  })
  .meta({ id: 'GraphFile' })
export type GraphFile = z.infer<typeof GraphFile>

export const GraphSummary = SavedGraph.extend({
  description: z.string().nullable(),
  createdAt: timestamp.describe('When `version` was first saved.'),
  live: GraphRevision.describe('The save or restore that new runs get.'),
  archived: z.boolean(),
  file: GraphFile.nullable().describe('The file or TypeScript that it is kept in.'),
}).meta({ id: 'GraphSummary' })
export type GraphSummary = z.infer<typeof GraphSummary>

export const Graph = GraphSummary.extend({
  definition: jsonObject,
  source: z.string().describe('The file as it was uploaded.'),
  mermaid: z.string(),
  versions: z.array(z.object({ version: z.string(), createdAt: timestamp })).describe('Newest first.'),
}).meta({ id: 'Graph' })
export type Graph = z.infer<typeof Graph>

/** One of a graph's texts. */
export const textName = label.describe("A revision's number, a version, `live`, or `file` for its file's text.")

export const GraphDiff = z
  .object({
    from: z.string(),
    to: z.string(),
    hunks: z.array(
      z.object({
        oldStart: z.number().int(),
        oldLines: z.number().int(),
        newStart: z.number().int(),
        newLines: z.number().int(),
        lines: z.array(z.string()).describe('Each starts with `+`, `-` or a space, as in a unified diff.'),
      }),
    ),
  })
  .meta({ id: 'GraphDiff' })
export type GraphDiff = z.infer<typeof GraphDiff>
