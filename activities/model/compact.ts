import { planCompaction, summaryRequest } from '../../harness/context/compaction.js'
import { estimateTokens } from '../../harness/context/estimate.js'
import { modelError } from '../../harness/models/errors.js'
import type { Services } from '../services.js'
import type { AgentCall, Compacted, Envelope, ModelResult, Persona } from '../types.js'
import { outputAllowance } from './admission.js'
import { askModel } from './ask.js'
import { loadContext, pinnedIndexes, saveContext } from './context.js'

const CUT_OFF =
  'Its summary of the conversation was cut off. Raise the maxOutputTokens of the model, or lower its reasoning effort.'

/** Summarises the older part of an agent's context. */
export function compact(
  services: Services,
  envelope: Envelope,
  call: AgentCall & { force: boolean },
  persona: Persona,
): Promise<ModelResult<Compacted>> {
  const asking = { envelope, call, purpose: 'compaction', request: [call.head, call.pending, call.force] } as const
  return askModel<Compacted>(services, asking, async (model, key) => {
    const context = await loadContext(services, { runId: envelope.runId, key, model }, call, persona)
    if ('instead' in context) return context
    const { prompt, lines } = context
    const pinned = pinnedIndexes(context)
    // A provider that has refused the request has shown that its window is smaller than the request.
    const window = Math.min(model.contextWindow ?? Infinity, call.force ? estimateTokens(prompt) : Infinity)
    const plan = planCompaction({
      request: prompt,
      pinned,
      window,
      reserve: call.force ? 0 : outputAllowance(model),
      force: true,
    })
    if (plan === undefined) {
      const message = `The request is too long for the model "${call.model}", and nothing in it can be summarised.`
      return {
        instead: {
          status: 'failed',
          code: 'model_failed',
          reason: 'context_overflow',
          message,
          fallback: model.fallback,
        },
      }
    }

    const isDropped = (index: number): boolean => index < plan.keepFrom && !pinned.includes(index)
    const ids = lines.map(({ id }) => id)
    const kept = {
      before: ids.filter((_, index) => index < plan.keepFrom && !isDropped(index)),
      after: ids.slice(plan.keepFrom),
    }
    const dropped = prompt.messages.filter((_, index) => isDropped(index))
    const { maxOutputTokens: room, ...request } = summaryRequest(dropped, window)
    return {
      // Reasoning counts as output, so a summary may take as much as a turn wherever the window has room for that.
      request: room < outputAllowance(model) ? { ...request, maxOutputTokens: room } : request,
      source: context,
      read({ message, usage, finish }) {
        // Going on from an empty summary, or half of one, would make the agent forget its work without a word.
        if (finish === 'length' || finish === 'paused') throw modelError('bad_reply', CUT_OFF, usage)
        if (message.content.trim() === '')
          throw modelError('bad_reply', 'Its summary of the conversation is empty.', usage)
        const summary = { role: 'summary', content: message.content, ...kept, forced: call.force } as const
        return async (transaction) => {
          const head = saveContext(transaction, { node: call.site.path, callKey: key }, context, summary)
          return { reply: { status: 'compacted', head }, audit: { summarised: dropped.length } }
        }
      },
    }
  })
}
