import { z } from 'zod'

const SOURCES = ['input', 'person', 'tool', 'graph', 'default', 'nowhere', 'unknown'] as const

export const Origin = z
  .object({
    path: z.string().describe('The argument that holds it.'),
    value: z.union([z.string(), z.number()]),
    from: z
      .enum(SOURCES)
      .describe('`nowhere`: a model wrote it, and had it from no source. `unknown`: it could not be traced.'),
    tool: z.string().optional().describe('The tool whose result held it.'),
    at: z
      .string()
      .optional()
      .describe('Its path in that result or in the input. Only for callers who may read the run.'),
  })
  .meta({ id: 'Origin' })
export type Origin = z.infer<typeof Origin>
export type Source = Omit<Origin, 'path' | 'value'>

export const Origins = z.object({
  values: z.array(Origin),
  omitted: z.number().int().describe('How many more the arguments hold, which were not traced.'),
})
export type Origins = z.infer<typeof Origins>
