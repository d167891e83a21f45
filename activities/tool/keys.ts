// The keys of a tool call. Stored effects are found by them, so what goes into one may never change.

import { digest } from '../../core/values/digest.js'
import { own } from '../../core/values/json.js'
import type { Sql } from '../../store/database.js'
import { findEntry } from '../../store/journal.js'
import type { PinnedRun } from '../pinned-runs.js'
import type { ToolRequest } from '../types.js'
import type { CallableTool } from './find-tool.js'
import type { StoredReply } from './record.js'

export type Keys = {
  /** This very call, in this attempt. */
  call: string
  /** What the result is stored under. For an effect it is the same in every attempt and fork. */
  result: string
  /** What a person is asked about. */
  gate: string
}

export async function keysOf(
  sql: Sql,
  { run, program }: PinnedRun,
  request: ToolRequest,
  call: string,
  tool: CallableTool,
): Promise<Keys> {
  const { site, tool: name, args, occurrence, caller, position } = request
  // The pinned risk, so that a change to the config cannot give a call that was made a new key.
  const risk = own(program.tools, name)?.risk ?? 'read'
  const visit = risk === 'read' || risk === 'reversible' ? site.visit : null
  if (request.undoes !== undefined) {
    const result = digest('undo', request.undoes)
    return { call, result, gate: digest(result, site.attempt) }
  }
  const which = occurrence.place ? [occurrence.place] : [occurrence.effect, visit]
  const effect = digest('effect', run.origin, site.key, name, args, ...which)
  const gate = digest(effect, occurrence.proposal, caller === 'check' ? position : null)
  if (risk === 'read' || caller === 'check' || tool.workspace === 'only') return { call, result: call, gate }

  // A fork has a workspace of its own, in which a call that worked on its source's has not been made.
  const mayWorkOnFiles = risk === 'reversible' && request.workspace !== undefined && tool.workspace !== 'none'
  const again = mayWorkOnFiles && (await workedInOtherRun(sql, effect, run.id))
  return { call, result: again ? digest(effect, run.id) : effect, gate }
}

async function workedInOtherRun(sql: Sql, key: string, runId: string): Promise<boolean> {
  const entry = await findEntry<StoredReply | null>(sql, key)
  return entry?.reply?.status === 'done' && entry.reply.usedWorkspace === true && entry.runId !== runId
}
