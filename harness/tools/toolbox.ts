import { functionsOf } from '../../core/compile/built-graphs.js'
import type { GraphFunction } from '../../core/contract/built-graph.js'
import type { Config } from '../../core/contract/config.js'
import type {
  Catalogue,
  Policy,
  PublishedPolicy,
  ToolContext,
  ToolDefinition,
  ToolSpec,
} from '../../core/contract/tool.js'
import { messageOf } from '../../core/errors/thrown.js'
import { acceptedBy } from '../../core/schema/accepted.js'
import { jsonSchemaOf } from '../../core/schema/standard.js'
import { digest } from '../../core/values/digest.js'
import { parseDuration } from '../../core/values/duration.js'
import { canonicalJson, type JsonObject } from '../../core/values/json.js'
import type { BuiltinContext, BuiltinTool, Preparation } from '../builtin/tool.js'
import type { Mcp, McpProblem } from '../mcp/mcp.js'

const DEFAULT_TIMEOUT_MS = 60_000

export interface Tool extends Pick<ToolDefinition<unknown>, 'input' | 'output' | 'reconcile' | 'poll' | 'cancel'> {
  spec: ToolSpec
  /** `only`: all that it changes is in the workspace. `also`: it is given the folder, and may do anything besides. */
  workspace: 'none' | 'also' | 'only'
  preparation?: Preparation
  run(args: unknown, context: BuiltinContext): unknown
}

/** Whether its calls change something that Belay cannot take back by itself. */
export function isEffectOf({ spec, workspace }: Pick<Tool, 'spec' | 'workspace'>): boolean {
  return spec.risk !== 'read' && !(workspace === 'only' && spec.idempotent)
}

function toolOf(definition: ToolDefinition | BuiltinTool, workspace: Tool['workspace']): Tool {
  const { name, description, risk, idempotent = false, concurrency, costUsd, local } = definition
  const { input, output, undo, run, reconcile, poll, cancel } = definition as ToolDefinition<unknown>
  try {
    const timeoutMs = parseDuration(definition.timeout) ?? DEFAULT_TIMEOUT_MS
    const schema = jsonSchemaOf(definition.input)
    if (![schema.type ?? 'object'].flat().includes('object'))
      throw new Error('it has to be an object of named arguments')
    const accepts = acceptedBy(input) ?? {}
    const spec = {
      name,
      description,
      input: schema,
      accepts: canonicalJson(accepts) === canonicalJson(schema) ? undefined : accepts,
      output: output && acceptedBy(output),
      risk,
      idempotent,
      timeoutMs,
      concurrency,
      costUsd,
      local,
      undo,
    }
    const hooks = {
      reconcile: reconcile?.bind(definition),
      poll: poll?.bind(definition),
      cancel: cancel?.bind(definition),
    }
    return { spec, input, output, workspace, run: run.bind(definition), ...hooks }
  } catch (cause) {
    throw new Error(`The input of the tool "${name}" cannot be used: ${messageOf(cause)}`, { cause })
  }
}

/** It is given nothing of the run but its arguments, so that its result depends on nothing else. */
function toolOfFunction({ name, timeout, run }: GraphFunction): Tool {
  const definition = { name, description: '', input: { type: 'object' }, risk: 'read', timeout } as const
  return toolOf({ ...definition, run: (args: JsonObject, { signal }: ToolContext) => run(args, { signal }) }, 'none')
}

/** The tools of one worker. The operator's own take the place of built-in ones with the same name. */
export class Toolbox {
  /** Has the last word on each tool that is called. The test kit puts its stubs in here. */
  adapt = (tool: Tool): Tool => tool
  private readonly tools = new Map<string, Tool>()
  /** Those of the config's graphs. They are kept apart, so that no list of tools has them. */
  readonly functions: ReadonlyMap<string, Tool>

  constructor(
    own: ToolDefinition[],
    builtin: BuiltinTool[],
    private readonly mcp: Mcp,
    functions: GraphFunction[] = [],
  ) {
    this.functions = new Map(functions.map((each) => [each.name, toolOfFunction(each)]))
    for (const tool of builtin)
      this.tools.set(tool.name, {
        ...toolOf(tool, tool.usesWorkspace ? 'only' : 'none'),
        preparation: tool.preparation,
      })
    for (const tool of own) this.tools.set(tool.name, toolOf(tool, 'also'))
  }

  /** A tool that a run has pinned. An MCP server's is found even while the server is down. */
  find(pinned: ToolSpec): Tool | undefined {
    const known = this.tools.get(pinned.name)
    if (known !== undefined) return this.adapt(known)
    const remote = this.mcp.pinned(pinned)
    return remote && this.adapt(toolOf(remote, 'none'))
  }

  /** Asks the MCP servers what they offer. One that is down keeps the tools that it had in `earlier`. */
  async list(earlier: ToolSpec[]): Promise<{ specs: ToolSpec[]; problems: McpProblem[] }> {
    const { tools, problems } = await this.mcp.discover()
    const down = problems.filter((problem) => problem.tool === undefined).map(({ server }) => `${server}.`)
    const kept = earlier
      .filter(({ name }) => down.some((prefix) => name.startsWith(prefix)))
      .flatMap((spec) => this.find(spec) ?? [])
    const all = [...kept, ...tools.map((tool) => toolOf(tool, 'none')), ...this.tools.values()]
    return { specs: [...new Map(all.map(({ spec }) => [spec.name, spec])).values()], problems }
  }
}

/** A function stays on its worker. The digest of its source shows when a deploy changes it. */
function asPublished({ require, ...policy }: Policy): PublishedPolicy {
  if (require === undefined) return policy
  return { ...policy, require: typeof require === 'string' ? require : `function ${digest(String(require))}` }
}

export function catalogueOf({ models, policies, graphs }: Config, tools: ToolSpec[]): Catalogue {
  return {
    tools,
    functions: functionsOf(graphs).map(({ name, parameters }) => ({ name, parameters })),
    models: Object.entries(models).map(([name, { price }]) => ({ name, priced: price !== undefined })),
    policies: policies.map(asPublished),
  }
}
