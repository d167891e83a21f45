import { writeFileSync } from 'node:fs'
import { graphJsonSchema } from '../core/compile/format.js'

writeFileSync(
  new URL('../schema/graph.schema.json', import.meta.url),
  `${JSON.stringify(graphJsonSchema(), null, 2)}\n`,
)
