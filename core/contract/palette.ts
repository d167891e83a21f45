import { z } from 'zod'
import { RISKS } from '../gate/risk.js'
import { jsonObject } from './values.js'

export const Palette = z
  .object({
    tools: z.array(
      z.object({
        name: z.string(),
        description: z.string(),
        risk: z.enum(RISKS),
        input: jsonObject,
        output: jsonObject.optional(),
      }),
    ),
    models: z.array(z.string()),
    functions: z
      .array(z.object({ name: z.string(), parameters: z.array(z.string()) }))
      .describe('Those of the graphs that are written in TypeScript.'),
    graphs: z.array(
      z.object({
        name: z.string(),
        input: jsonObject.optional(),
        outputs: z.array(z.string()).describe('The fields that its `output` names.'),
      }),
    ),
  })
  .meta({ id: 'Palette' })
export type Palette = z.infer<typeof Palette>
