import type { Environment } from '../../config/settings.js'
import type { GraphSource } from '../../core/contract/built-graph.js'

export const PARTS = ['worker', 'api'] as const
export type PartName = (typeof PARTS)[number]

/** What `belay dev` tells a child once the servers are up. `key` lets it save graphs where the config sets keys. */
export type PartSetup = { env: Environment; key: string; demoModelUrl?: string }

/** What `belay dev` needs to know of the config. Only the children run it, so that a reload leaves nothing behind. */
export type ConfigFacts = { graphs: GraphSource[]; model?: string; needsBubblewrap: boolean }

export type PartReport =
  | { type: 'loaded'; facts: ConfigFacts }
  | { type: 'ready' }
  | { type: 'failed'; message: string }
  /** It has been told to stop, and first lets these finish. */
  | { type: 'finishing'; effects: { tool: string; leftMs: number }[] }
