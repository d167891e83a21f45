import type { Draft } from '../../core/loop/conversation.js'
import type { Sql } from '../../store/database.js'
import { findByCallIds } from '../../store/journal.js'
import type { Line } from '../../store/transcripts.js'
import type { ToolReply } from '../types.js'

const STILL_OPEN =
  'This call is still open: it waits for a decision or for its result. Do not make it again. You will be told how it ends.'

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
  return last.calls.map(({ id: callId }): Draft => {
    const entry = entries.findLast((each) => each.callId === callId)
    const reply = entry?.state === 'done' ? entry.reply : undefined
    if (reply?.status === 'done') return { role: 'tool', callId, ref: reply.ref, editedArgs: reply.editedArgs }
    if (reply?.status !== 'failed' && !ended) return { role: 'tool', callId, content: STILL_OPEN, aside: true }
    const cancelled =
      entry?.state === 'claimed' ? 'after it had started, so it may have taken effect' : 'before it started'
    return {
      role: 'tool',
      callId,
      failed: true,
      editedArgs: reply?.status === 'failed' ? reply.editedArgs : undefined,
      content: reply?.status === 'failed' ? `Error: ${reply.message}` : `This call was cancelled ${cancelled}.`,
    }
  })
}
