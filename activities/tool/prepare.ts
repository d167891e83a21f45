// Some tools are called with a mere handle, such as the id of a request that the browser holds. Before anything judges
// such a call, the tool says what it stands for. Keys are still made from the arguments that the caller gave.

import { digest } from '../../core/values/digest.js'
import type { Json } from '../../core/values/json.js'
import type { BrowserPlace } from '../../harness/browser/session.js'
import { type Preparation, type Prepared, ToolFailure } from '../../harness/builtin/tool.js'
import { findEffect } from '../../store/effects.js'
import { findEntry, storeReply } from '../../store/journal.js'
import { Values } from '../../store/values.js'
import { fault, safeMessageOf } from '../faults.js'
import type { PinnedRun } from '../pinned-runs.js'
import type { Services } from '../services.js'
import type { Fault, ToolRequest } from '../types.js'
import { filesOf } from './files-and-notes.js'
import type { Keys } from './keys.js'

export function placeOf({ run, program }: Pick<PinnedRun, 'run' | 'program'>, { site }: ToolRequest): BrowserPlace {
  return { runId: run.id, graph: run.graph, tenant: run.tenant, program, step: site.key }
}

/** The journal keeps the first answer, so that every try and replay of the call is about the same thing. */
export async function prepareCall(
  services: Services,
  pinned: PinnedRun,
  request: ToolRequest,
  keys: Keys,
  describe: (context: Parameters<Preparation['describe']>[1]) => Promise<Prepared>,
): Promise<Prepared | Fault> {
  const { database: sql } = services
  const { run } = pinned
  const key = digest('prepared', run.id, keys.result)
  const values = new Values(sql, run.origin)
  const kept = await findEntry(sql, key)
  if (kept !== undefined) return (await values.unpack(kept.value)) as Prepared

  try {
    // Describing a call only stores files. It reads no document, so there is nothing to stop.
    const files = filesOf(services, run, new AbortController().signal)
    const prepared = await describe({ files, place: placeOf(pinned, request) })
    const storing = { key, nodeKey: request.site.key, reply: { status: 'prepared' } }
    const isFirst = await storeReply({ sql, run }, { ...storing, value: await values.pack(prepared as Json) })
    return isFirst ? prepared : await prepareCall(services, pinned, request, keys, describe)
  } catch (error) {
    if (!(error instanceof ToolFailure)) throw error
    // A handle means nothing in a fork, which still has to learn of the effect that its source made with it.
    const made = await findEffect(sql, keys.result)
    if (made !== undefined && made.state !== 'released') return { args: made.args, show: {} }
    return fault('tool_failed', `${request.tool} failed: ${safeMessageOf(services, error)}`)
  }
}
