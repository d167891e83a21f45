import type { Dispatcher } from 'undici'
import { z } from 'zod'
import type { McpServerConfig } from '../../core/contract/harness.js'
import type { ToolDefinition } from '../../core/contract/tool.js'
import { messageOf } from '../../core/errors/thrown.js'
import { higherRisk, type Risk } from '../../core/gate/risk.js'
import { fatalSchemaProblem } from '../../core/schema/validate.js'
import { matchesGlob } from '../../core/values/glob.js'
import { isJsonObject, type JsonObject, own } from '../../core/values/json.js'
import { toJson } from '../../core/values/to-json.js'
import type { BuiltinContext } from '../builtin/tool.js'
import { Connection } from './connection.js'
import { valueOfResult } from './result.js'

export type McpProblem = { server: string; tool?: string; message: string; remedy?: string }
type Discovery = { tools: ToolDefinition[]; problems: McpProblem[] }

interface McpOptions {
  /** What a stdio server writes to stderr. It may hold secrets. */
  onStderr?(server: string, text: string): void
  /** For servers that are reached over HTTP. */
  dispatcher?: Dispatcher
}

export interface Mcp {
  /** Asks every server for its tools. Never throws: a server that is down is a problem, and the others still count. */
  discover(): Promise<Discovery>
  /** The tool that a run has pinned, whether or not its server is up. Undefined if no such server is configured. */
  pinned(spec: { name: string; description: string; input: JsonObject }): ToolDefinition | undefined
  close(): Promise<void>
}

const LISTED_TOOL = z.object({
  name: z.string().min(1).max(200),
  title: z.string().nullish(),
  description: z.string().nullish(),
  inputSchema: z.custom<JsonObject>((schema) => isJsonObject(schema) && (schema.type ?? 'object') === 'object'),
  execution: z.object({ taskSupport: z.string().optional() }).nullish(),
})

/** Connects to nothing until a server is first needed. */
export function connectMcp(servers: Record<string, McpServerConfig> = {}, options: McpOptions = {}): Mcp {
  const connections = Object.entries(servers).map(
    ([name, config]) => new Connection(name, config, (text) => options.onStderr?.(name, text), options.dispatcher),
  )
  return {
    async discover() {
      const found = await Promise.all(connections.map((connection) => discoverOn(connection)))
      return { tools: found.flatMap(({ tools }) => tools), problems: found.flatMap(({ problems }) => problems) }
    },
    pinned({ name, description, input }) {
      const connection = connections.find((candidate) => name.startsWith(`${candidate.name}.`))
      return connection && define(connection, { name: name.slice(connection.name.length + 1), description, input })
    },
    async close() {
      await Promise.all(connections.map((connection) => connection.close()))
    },
  }
}

async function discoverOn(connection: Connection): Promise<Discovery> {
  const server = connection.name
  let listed: unknown[]
  try {
    listed = await connection.listTools()
  } catch (error) {
    return { tools: [], problems: [{ server, message: messageOf(error) }] }
  }
  const { tools, problems }: Discovery = { tools: [], problems: [] }
  const names: string[] = []
  for (const entry of listed) {
    const tool = isJsonObject(entry) && typeof entry.name === 'string' ? entry.name : '(unnamed)'
    const offer = names.includes(tool) ? 'another tool has the same name' : readOffer(entry)
    names.push(tool)
    if (typeof offer === 'string') problems.push({ server, tool, message: `${server}.${tool} is left out: ${offer}` })
    else tools.push(define(connection, offer))
  }
  const { risk = {}, idempotent = [], undo = {} } = connection.config
  for (const pattern of new Set([
    ...Object.keys(risk),
    ...idempotent,
    ...Object.keys(undo),
    ...ownUndoTools(connection),
  ])) {
    if (names.some((name) => matchesGlob(pattern, name))) continue
    const message = `mcp.${server} names ${pattern}, but the server has no such tool`
    const bare = pattern.slice(server.length + 1)
    const isPrefixed = pattern.startsWith(`${server}.`) && names.some((name) => matchesGlob(bare, name))
    const remedy = `Write ${bare}: in mcp.${server}, a tool's name goes without the server's.`
    problems.push({ server, tool: pattern, message, ...(isPrefixed && { remedy }) })
  }
  for (const name of Object.keys(undo)) {
    if (!names.includes(name) || riskOf(name, risk) !== 'read') continue
    problems.push({
      server,
      tool: name,
      message: `mcp.${server}.undo names ${name}, but a read tool has nothing to undo`,
    })
  }
  return { tools, problems }
}

/** The tools of this server that its `undo` entries call, by the server's own names. */
function ownUndoTools({ name, config }: Connection): string[] {
  const called = Object.values(config.undo ?? {}).map(({ tool }) => tool)
  return called.filter((tool) => tool.startsWith(`${name}.`)).map((tool) => tool.slice(name.length + 1))
}

type Offer = { name: string; description: string; input: JsonObject }

/** A listed tool, or why it cannot be used. */
function readOffer(entry: unknown): Offer | string {
  const { data, error } = LISTED_TOOL.safeParse(entry)
  if (!data) return `its ${error.issues[0]?.path.join('.') || 'definition'} is malformed`
  if (data.execution?.taskSupport === 'required') return 'it can only run as an MCP task, which Belay does not support'
  try {
    toJson(data.inputSchema)
  } catch (refusal) {
    return `its inputSchema cannot be stored: ${messageOf(refusal)}`
  }
  const problem = fatalSchemaProblem(data.inputSchema)
  if (problem) return `its inputSchema cannot be checked: ${problem}`
  return { name: data.name, description: data.description || data.title || data.name, input: data.inputSchema }
}

function define(connection: Connection, { name, description, input }: Offer): ToolDefinition {
  const { config, timeoutMs, connectTimeoutMs } = connection
  const risk = riskOf(name, config.risk ?? {})
  return {
    name: `${connection.name}.${name}`,
    description,
    input,
    risk,
    undo: risk === 'read' ? undefined : own(config.undo ?? {}, name),
    idempotent: (config.idempotent ?? []).some((pattern) => matchesGlob(pattern, name)),
    // Room for a ping and a new session, so that a server that is down is not mistaken for a call cut off.
    timeout: `${timeoutMs + 2 * connectTimeoutMs}ms`,
    run: async (args, { signal, files }: BuiltinContext) =>
      valueOfResult(await connection.callTool(name, input, args, signal), files),
  }
}

/** The server's own annotations are never read: it could call anything harmless. */
function riskOf(tool: string, risks: Record<string, Risk>): Risk {
  const matching = Object.entries(risks).flatMap(([pattern, risk]) => (matchesGlob(pattern, tool) ? [risk] : []))
  return own(risks, tool) ?? (matching.length > 0 ? matching.reduce(higherRisk) : 'irreversible')
}
