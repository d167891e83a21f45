import { findOpenEffectWithin } from '../../store/journal.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { enterWhenFree, NOT_YET } from '../entry.js'
import type { Services } from '../services.js'
import type { Envelope, ResolveReply, ResolveRequest, Waiting } from '../types.js'
import { type CutOff, type Inquiry, type Resolution, reconcile, resolveCutOff } from './cut-off.js'

export async function resolveEffects(
  services: Services,
  envelope: Envelope,
  request: ResolveRequest,
): Promise<ResolveReply | Waiting> {
  const { run } = await services.pinned.of(envelope.runId)
  const inquiry: Inquiry = { run, request, keys: { call: '' }, outOfTime: true }
  const beyondReconciling = new Set<string>()
  const resolveNext = async (transaction: RunTransaction): Promise<Resolution | undefined> => {
    const entry = await findOpenEffectWithin(transaction, request.site.key)
    if (entry === undefined) return undefined
    return entry.live ? NOT_YET : resolveCutOff(services, transaction, inquiry, entry as CutOff, beyondReconciling)
  }
  for (let { notes } = envelope; ; notes = []) {
    const resolution = await enterWhenFree<Exclude<Resolution, typeof NOT_YET> | undefined, undefined>(
      services,
      { ...envelope, notes },
      resolveNext,
    )
    if (resolution === undefined) return { status: 'resolved' }
    if (resolution === 'resolved') continue
    if ('reply' in resolution) return resolution.reply
    await reconcile(services, inquiry, resolution.reconcile, beyondReconciling)
  }
}
