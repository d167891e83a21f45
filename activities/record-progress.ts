import { DecisionSignal } from '../core/contract/approval.js'
import { approvalTopic } from '../core/engine/site.js'
import { needsSomeoneElse, OWN_RUN, partiesTo } from '../core/gate/own-run.js'
import { nameInId } from '../core/people/owner.js'
import { principalOfKey, RAW_VOTER } from '../core/people/principal.js'
import { describeViolations } from '../core/schema/violations.js'
import { asText } from '../core/values/json.js'
import { formatPath, toPath } from '../core/values/path.js'
import { abridge } from '../core/values/text.js'
import { findApproval } from '../store/approvals.js'
import { recordDecision } from '../store/decisions.js'
import { markIdle } from '../store/run-inbox.js'
import type { RunTransaction } from '../store/run-transaction.js'
import { enterToRecord } from './enter.js'
import type { Services } from './services.js'
import type { Envelope, RawSignal } from './types.js'

/** A signal has no reply, so the run's events say what became of it. */
async function applySignal(
  { config, harness }: Services,
  transaction: RunTransaction,
  { id, payload }: RawSignal,
): Promise<void> {
  const ignore = (reason: string): void =>
    transaction.emit('signal.ignored', null, { reason, payload: abridge(asText(payload), 2000) }, { id })
  const parsed = DecisionSignal.safeParse(payload)
  if (!parsed.success) {
    return ignore(
      describeViolations(parsed.error.issues.map(({ path, message }) => ({ path: formatPath(toPath(path)), message }))),
    )
  }
  const { approvalId, by, ...decision } = parsed.data
  const kind = config.selfApproval ? undefined : (await findApproval(transaction.sql, approvalId))?.approval.kind
  const isOwn = partiesTo(transaction.run).map(nameInId).includes(by)
  if (kind !== undefined && isOwn && needsSomeoneElse(kind, decision)) return ignore(OWN_RUN)
  const decided = await recordDecision(transaction, {
    approvalId,
    decision,
    // Anyone who can reach Temporal can put any name in a signal.
    voter: principalOfKey({ name: RAW_VOTER, roles: [] }),
    remark: by,
    via: 'temporal',
    policies: config.policies,
    tools: config.tools,
    hideSecrets: harness.redactor.hideSecrets,
  })
  if (decided === undefined) return ignore(`This run has no approval ${approvalId}.`)
  if ('refusal' in decided) return ignore(decided.refusal.message)
  transaction.emit('signal.accepted', decided.approval.node, { approvalId, by }, { id })
}

/** Stores the log's tail, applies raw signals, and marks a run that only waits. Gives the topics to wake. */
export function record(
  services: Services,
  envelope: Envelope,
  signals: RawSignal[],
  idle?: string[],
): Promise<string[]> {
  return enterToRecord(services, envelope, async (transaction) => {
    const seen = await transaction.seen(signals.map(({ id }) => id))
    for (const signal of signals) if (!seen.has(signal.id)) await applySignal(services, transaction, signal)
    if (idle) await markIdle(transaction, idle)
    const addressed = signals.flatMap(({ payload }) => DecisionSignal.safeParse(payload).data?.approvalId ?? [])
    return addressed.map(approvalTopic)
  })
}
