// The keys of a tool call. Stored effects are found by them, so what goes into one may never change.
import { digest } from '../../core/digest.js'
import { own } from '../../core/json.js'
import type { PinnedRun } from '../pinned-runs.js'
import type { ToolRequest } from '../types.js'
import type { Screened } from './screen.js'

export type Keys = {
  /** This very call, in this attempt. */
  call: string
  /** What the result is stored under. For an effect it is the same in every attempt and fork. */
  result: string
  /** What a person is asked about. */
  gate: string
}

export function keysOf({ run, program }: PinnedRun, request: ToolRequest, call: string, tool: Screened['tool']): Keys {
  const { site, tool: name, args, occurrence, caller, position } = request
  // The pinned risk, so that a change to the config cannot give a call that was made a new key.
  const risk = own(program.tools, name)?.risk ?? 'read'
  const visit = risk === 'read' || risk === 'reversible' ? site.visit : null
  // A fork has a workspace of its own, in which the call has not been made.
  const owner =
    risk === 'reversible' && request.workspace !== undefined && tool.workspace !== 'none' ? run.id : run.origin
  const effect = digest('effect', owner, site.key, name, args, occurrence.effect, visit)
  const byPosition = risk === 'read' || caller === 'check' || tool.workspace === 'only'
  return {
    call,
    result: byPosition ? call : effect,
    gate: digest(effect, occurrence.proposal, caller === 'check' ? position : null),
  }
}
