// The types of node, and what code that handles all of them alike has to know of each.
//
// To add a type, add its step to `Step` in compile/plan.ts and its fields to compile/format.ts. The compiler then names
// each table and switch that lacks it, this one among them.

import type { Step } from '../compile/plan.js'

type Traits = {
  /** It may call tools, itself or in the steps inside it, so its result depends on the files in the workspace. */
  callsTools: boolean
  /** Waiting is all that it does, so its `timeout` runs on while it waits. */
  onlyWaits: boolean
  /** It decides whether or when other nodes run, so it has a purpose even if nothing reads its result. */
  holdsBack: boolean
}

export const STEP_TRAITS: Record<Step['type'], Traits> = {
  agent: { callsTools: true, onlyWaits: false, holdsBack: false },
  tool: { callsTools: true, onlyWaits: false, holdsBack: false },
  value: { callsTools: false, onlyWaits: false, holdsBack: false },
  router: { callsTools: false, onlyWaits: false, holdsBack: true },
  approval: { callsTools: false, onlyWaits: true, holdsBack: true },
  map: { callsTools: true, onlyWaits: false, holdsBack: false },
  graph: { callsTools: true, onlyWaits: false, holdsBack: false },
  wait: { callsTools: false, onlyWaits: true, holdsBack: true },
  code: { callsTools: false, onlyWaits: false, holdsBack: false },
}

export const STEP_TYPES = Object.keys(STEP_TRAITS) as [Step['type'], ...Step['type'][]]
