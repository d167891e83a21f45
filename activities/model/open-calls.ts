// Says what became of an agent's calls that have no result of their own to tell it.

import type { Draft } from '../../core/loop/conversation.js'
import { ASK_USER, GRAPH_PREFIX } from '../../core/loop/names.js'
import type { Sql } from '../../store/database.js'
import { findByCallIds } from '../../store/journal.js'
import { type InnerEffect, listEffectsOfCall } from '../../store/standing-effects.js'
import type { Line } from '../../store/transcripts.js'
import type { ToolReply } from '../types.js'

const STILL_OPEN =
  'This call is still open: it waits for a decision or for its result. Do not make it again. You will be told how it ends.'

const MOST_NAMED = 20

function statusOf({ state, undoState }: InnerEffect): string {
  if (state !== 'done') return 'may have taken effect'
  if (undoState === null) return 'stands'
  return { due: 'is being undone', undone: 'has been undone', failed: 'could not be undone' }[undoState]
}

/** A graph that an agent calls may have changed the world before it failed, or was stopped. */
export async function withEffectsMade(sql: Sql, origin: string, draft: Draft): Promise<Draft> {
  if (draft.role !== 'tool' || !draft.failed || !('content' in draft)) return draft
  const effects = await listEffectsOfCall(sql, origin, draft.callId)
  if (effects.length === 0) return draft
  const named = effects.slice(0, MOST_NAMED).map((effect) => `${effect.tool}, which ${statusOf(effect)}`)
  const more = effects.length > MOST_NAMED ? `; and ${effects.length - MOST_NAMED} more` : ''
  return { ...draft, content: `${draft.content}\nBefore that it had called ${named.join('; ')}${more}.` }
}

/** The workflow itself carries out questions and graphs, so the journal cannot say whether they had started. */
function whyUnfinished(tool: string, wasClaimed: boolean): string {
  if (tool === ASK_USER) return 'No answer to this question has been passed on.'
  if (tool.startsWith(GRAPH_PREFIX)) return 'This call was stopped before its result was passed on.'
  const when = wasClaimed ? 'after it had started, so it may have taken effect' : 'before it started'
  return `This call was cancelled ${when}.`
}

/**
 * A run that ended or waits in the middle of a turn has calls without results, and providers refuse such a history.
 * `lines` are the end of that run's transcript.
 */
export async function closeOpenCalls(
  sql: Sql,
  { origin, ended }: { origin: string; ended: boolean },
  lines: Line[],
): Promise<Draft[]> {
  const last = lines.at(-1)?.entry
  if (last?.role !== 'assistant' || last.calls.length === 0) return []
  const entries = await findByCallIds<ToolReply>(
    sql,
    origin,
    last.calls.map(({ id }) => id),
  )
  const drafts = last.calls.map(({ id: callId, name }): Draft => {
    const entry = entries.findLast((each) => each.callId === callId)
    const reply = entry?.state === 'done' ? entry.reply : undefined
    if (reply?.status === 'done') return { role: 'tool', callId, ref: reply.ref, editedArgs: reply.editedArgs }
    if (reply?.status !== 'failed' && !ended) return { role: 'tool', callId, content: STILL_OPEN, aside: true }
    return {
      role: 'tool',
      callId,
      failed: true,
      editedArgs: reply?.status === 'failed' ? reply.editedArgs : undefined,
      content: reply?.status === 'failed' ? `Error: ${reply.message}` : whyUnfinished(name, entry?.state === 'claimed'),
    }
  })
  return Promise.all(drafts.map((draft) => withEffectsMade(sql, origin, draft)))
}
