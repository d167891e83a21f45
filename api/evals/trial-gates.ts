// Answers a trial's gates from the eval's script.

import type { Config } from '../../core/contract/config.js'
import type { Policy } from '../../core/contract/tool.js'
import type { Program } from '../../core/engine/program.js'
import { mayGuardCommandCheck } from '../../core/evals/command-checks.js'
import { answerFor, guardsRealCall, type Script } from '../../core/evals/trial.js'
import { principalNow, principalOfKey } from '../../core/people/principal.js'
import type { Json } from '../../core/values/json.js'
import { findApproval, saveApproval } from '../../store/approvals.js'
import { recordDecision } from '../../store/decisions.js'
import { timesAsked } from '../../store/evals/trials.js'
import { enqueue } from '../../store/outbox.js'
import type { RunTransaction } from '../../store/run-transaction.js'

/** `program` has the trial's stubs. */
type TrialSetup = {
  program: Program
  scripts: Script[]
  input: Json
  policies: Policy[]
  config: Config
  hideSecrets(text: string): string
}

/**
 * Before a stub, the script stands in for all approvers. Before a real call it is only the vote of the key that started
 * the eval, so an eval cannot get round a rule that asks for others. Gives the reason if the gate is still open.
 */
export async function answerGate(
  transaction: RunTransaction,
  setup: TrialSetup,
  id: string,
): Promise<string | undefined> {
  const { sql, run } = transaction
  const { approval, nodeGate, viewpoint } = (await findApproval(sql, id)) ?? {}
  if (approval?.status !== 'pending') return undefined
  // A node's own gate never stands before its checks.
  const beforeCheck = nodeGate === undefined && mayGuardCommandCheck(setup.program, approval)
  const real = beforeCheck || guardsRealCall(setup.program, approval)
  const decision = answerFor(setup.scripts, approval, { input: setup.input, asked: await timesAsked(sql, id), real })
  const standsIn = !real || decision.decision === 'reject'
  const open = `The script's answer did not settle the gate of ${approval.node}`
  const { policies, config, hideSecrets } = setup
  const voter = standsIn ? principalOfKey({ name: 'eval', roles: ['approve'] }) : principalNow(config, run.caller)
  if (!voter?.roles.includes('approve'))
    return `${open}: a real call needs an eval that was started by a key with the role approve.`
  if (!standsIn && !config.selfApproval) return `${open}: selfApproval is off, so its key cannot approve a real call.`
  if (standsIn)
    saveApproval(transaction, {
      approval: { ...approval, approvals: 1, approvers: [] },
      nodeGate: undefined,
      viewpoint,
    })

  const decided = await recordDecision(transaction, {
    approvalId: id,
    decision,
    voter,
    via: 'api',
    tools: [],
    hideSecrets,
    policies: standsIn ? policies.filter(({ deny, require }) => deny !== undefined || require !== undefined) : policies,
  })
  if (decided === undefined) return undefined
  if ('refusal' in decided) {
    return decided.refusal.code === 'already_decided' ? undefined : `${open}: ${decided.refusal.message}`
  }
  if (!decided.closed) return `${open}: a real call needs all of its approvals.`
  enqueue(sql, run.id, { kind: 'decision', approvalId: id, decision: decision.decision, by: 'eval' })
  return undefined
}
