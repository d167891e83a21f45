import type { GraphDefinition } from '../core/compile/format.js'
import type { BelayConfig } from '../core/contract/config.js'
import type { Pending, ToolContext, ToolDefinition, TypedSchema } from '../core/contract/tool.js'
import type { JsonObject } from '../core/values/json.js'
import type { TypedTool } from './graph/calls.js'
import type { Stored, Untyped } from './graph/values.js'

/** Only adds types: the config is checked when Belay loads it. */
export function defineConfig(config: BelayConfig): BelayConfig {
  return config
}

type Accepting<Given> = { readonly '~standard': { readonly types?: { readonly input?: Given } | undefined } }

interface WrittenTool<Args, Returned, Given, Output> extends ToolDefinition<Args> {
  input: (TypedSchema<Args> & Accepting<Given>) | Record<string, unknown>
  output?: (TypedSchema & Accepting<Output>) | Record<string, unknown>
  run(args: Args, context: ToolContext): Returned
}

type Immediate<Returned> = Returned extends unknown ? (keyof Pending extends keyof Returned ? never : Returned) : never
type Result<Returned, Output> = unknown extends Output
  ? [Immediate<Returned>] extends [never]
    ? Untyped
    : Stored<Immediate<Returned>>
  : Output

export interface DefinedTool<Args, Given, Result>
  extends ToolDefinition<Args>,
    Omit<TypedTool<Given, Result>, 'name'> {}

/**
 * Only adds types: `run` and `reconcile` take their arguments' type from a zod `input`. A graph() takes the result's
 * from a zod `output`, or else from what `run` returns.
 */
export function defineTool<Args = JsonObject, Returned = unknown, Given = Args, Output = unknown>(
  tool: WrittenTool<Args, Returned, Given, Output>,
): DefinedTool<Args, Given, Result<Awaited<Returned>, Output>> {
  return tool
}

/** Only adds types: a graph has the fields of its YAML form, and so the same JSON and the same version. */
export function defineGraph(graph: GraphDefinition): GraphDefinition {
  return graph
}
