import type { Program } from '../../core/engine/program.js'

/** Where a call comes from, which decides its session and the credentials that it may use. `step` is the step's key. */
export type BrowserPlace = { runId: string; graph: string; tenant: string | null; program: Program; step: string }
