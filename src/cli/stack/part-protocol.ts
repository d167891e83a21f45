import type { Environment } from '../../config/settings.js'

export const PARTS = ['worker', 'api'] as const
export type PartName = (typeof PARTS)[number]

/** What `belay dev` tells a child once the servers are up. Any reply means that the child is ready. */
export type PartOrder = { env: Environment; demoModelUrl?: string }
