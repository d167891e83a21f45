import type { GraphDefinition } from '../compile/format.js'
import type { BuiltGraph } from './built-graph.js'
import type { ChannelsConfig, PersonConfig } from './channels.js'
import type { HarnessConfig, McpServerConfig } from './harness.js'
import type { ModelConfig, ModelDefinition } from './model.js'
import type { OidcConfig } from './oidc.js'
import type { Policy, ToolDefinition } from './tool.js'
import type { TriggerConfig } from './trigger.js'
import type { WebhookConfig } from './webhook.js'

type ApiLimits = {
  /** For each key and each person who signs in, on each API process. Default 30,000. */
  requestsPerMinute: number
  /** Default 10 MiB for JSON. On a key, it also limits files and graphs. */
  maxBodyBytes: number
  /** Wrong keys and tokens from one address, on each API process. Default 20. */
  wrongKeysPerMinute: number
  /** The addresses or CIDR ranges of the proxies whose `X-Forwarded-For` is believed. By default, none. */
  trustProxy?: string[]
  /** The origins whose pages may call the API, such as `https://app.example.com`. By default, none. */
  cors?: string[]
}

/** Holds exactly one of `key` and `sha256`, the key's hash in hex. */
export type ApiKey = Partial<Pick<ApiLimits, 'requestsPerMinute' | 'maxBodyBytes'>> & {
  name: string
  key?: string
  sha256?: string
  roles: string[]
  /** Confines it to one tenant's things. A key without one is the operator's. */
  tenant?: string
  /** The only graphs that it may start and read. */
  graphs?: string[]
}

/** What all of a tenant's runs may spend in a calendar month, or day, in UTC. */
export type SpendingLimit = { usd?: number; tokens?: number; per?: 'day' | 'month' }

export type TenantLimits = {
  budget?: SpendingLimit
  /** The most runs under way at once. */
  concurrency?: number
}

/** A `defineGraph()`, which needs its `name` here. */
interface DefinedGraph extends GraphDefinition {}

/** What `belay.config.ts` default-exports. Relative paths start from its folder. */
export type BelayConfig = HarnessConfig & {
  /** By the name that graphs use. An agent that names none gets `default`. */
  models?: Record<string, ModelDefinition>
  tools?: ToolDefinition<unknown>[]
  policies?: Policy[]
  /** Without keys, Belay serves loopback only. */
  keys?: ApiKey[]
  /** Signs people in to the console, and lets the API take their access tokens. */
  oidc?: OidcConfig
  /** The approvers whom `channels` can reach. */
  people?: PersonConfig[]
  /** Where approvals are sent, by a name of your choosing. */
  channels?: ChannelsConfig
  /** Limits by the tenant's name. Those of `*` hold for every tenant that has none of its own. */
  tenants?: Record<string, TenantLimits>
  /** `false` bars a person or a key from approving what their own runs ask for. */
  selfApproval?: boolean
  api?: Partial<ApiLimits>
  /** Who is told when a run needs a decision or has ended, by a name of your choosing. */
  webhooks?: Record<string, WebhookConfig>
  /** The signed webhooks that start runs, by the name in their URL. */
  triggers?: Record<string, TriggerConfig>
  /** How long after its end a run is deleted, such as `30d`. By default, never. */
  retention?: string
  /** Graphs, and folders of graph files, which are saved when the API starts. */
  graphs?: string | readonly (string | BuiltGraph | DefinedGraph)[]
  worker?: {
    /** How long a silent worker keeps its calls before another takes them. Default `5s`, and `1m` on Temporal Cloud. */
    heartbeatTimeout?: string
    /** How long a tool or model may be missing from every worker before its calls fail. Default `5m`. */
    missingTimeout?: string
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
  oidc?: OidcConfig
  people: PersonConfig[]
  channels: ChannelsConfig
  tenants: Record<string, TenantLimits>
  selfApproval: boolean
  api: ApiLimits
  webhooks: Record<string, WebhookConfig>
  triggers: Record<string, TriggerConfig>
  retention?: string
  /** Folders, and graphs with all the subgraphs that they refer to by value. */
  graphs: (string | BuiltGraph)[]
  worker: { heartbeatTimeoutMs: number; missingTimeoutMs: number; continueAsNewAfter?: number }
}
