import type { Plan } from '../../core/compile/plan.js'
import { Palette } from '../../core/contract/palette.js'
import { BUILTIN_NAMES } from '../../core/loop/names.js'
import { isJsonObject } from '../../core/values/json.js'
import type { ApiContext, App } from '../context.js'
import { replies } from '../http/parameters.js'

function outputsOf({ output }: Plan): string[] {
  if (output === undefined) return []
  if ('object' in output) return output.object.map(([name]) => name)
  return 'literal' in output && isJsonObject(output.literal) ? Object.keys(output.literal) : []
}

export function paletteRoutes(app: App, { library }: ApiContext): void {
  const schema = {
    tags: ['Graphs'],
    summary: 'The tools, models, functions and graphs that a graph may use',
    response: replies({ 200: Palette }),
  }
  app.get('/v1/palette', { config: { access: ['admin'] }, schema }, async () => {
    const { catalogue, graphs } = await library.current()
    // People look for their own tools first.
    const rank = ({ name }: { name: string }): number => Number(BUILTIN_NAMES.includes(name))
    const tools = catalogue.tools.toSorted((one, other) => rank(one) - rank(other))
    return {
      tools: tools.map(({ name, description, risk, input, output }) => ({
        name,
        description,
        risk,
        input,
        output,
      })),
      models: catalogue.models.map(({ name }) => name),
      functions: catalogue.functions ?? [],
      graphs: [...graphs.values()].map(({ name, plan }) => ({ name, input: plan.input, outputs: outputsOf(plan) })),
    }
  })
}
