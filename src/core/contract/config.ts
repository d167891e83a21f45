import type { HarnessConfig, McpServerConfig } from './harness.js'
import type { ModelConfig } from './model.js'
import type { Policy, ToolDefinition } from './tool.js'

/** Holds exactly one of `key` and `sha256`, the key's hash in hex. */
export type ApiKey = { name: string; key?: string; sha256?: string; roles: string[] }

/** What `belay.config.ts` default-exports. Relative paths start from its folder. */
export type BelayConfig = HarnessConfig & {
  /** By the name that graphs use. An agent that names none gets `default`. */
  models?: Record<string, ModelConfig>
  tools?: ToolDefinition<unknown>[]
  policies?: Policy[]
  /** Without keys, Belay serves loopback only. */
  keys?: ApiKey[]
  /** A folder of graph files, saved when the API starts. */
  graphs?: string
  worker?: {
    /** How long a silent worker keeps its calls before another takes them. Default `5s`. */
    heartbeatTimeout?: string
    /** The history events after which a run continues as new. Default: when Temporal suggests it. */
    continueAsNewAfter?: number
  }
}

/** A config that has been checked, with defaults filled in and paths made absolute. */
export type Config = HarnessConfig & {
  file?: string
  models: Record<string, ModelConfig>
  tools: ToolDefinition[]
  mcp: Record<string, McpServerConfig>
  policies: Policy[]
  keys: ApiKey[]
  graphs?: string
  worker: { heartbeatTimeoutMs: number; continueAsNewAfter?: number }
}
