import type { Approval, Decision, Vote } from '../core/contract/approval.js'
import type { Policy, ToolDefinition } from '../core/contract/tool.js'
import { readArgs, tryParse } from '../core/gate/arguments.js'
import { judgeEdit, type Verdict } from '../core/gate/terms.js'
import { castVote, hasExpired, type Reading, type VoteRefusal } from '../core/gate/vote.js'
import { actorOf } from '../core/people/owner.js'
import type { Principal } from '../core/people/principal.js'
import type { JsonObject } from '../core/values/json.js'
import { closeApproval, findApproval, queueFollowUp, saveApproval } from './approvals.js'
import { judgeEditByRules } from './rules/edits.js'
import type { RunTransaction } from './run-transaction.js'

/** `tools` are the config's, whose own schemas an edit or an answer has to meet. */
type Cast = Pick<Vote, 'via' | 'remark'> & {
  approvalId: string
  decision: Decision
  voter: Principal
  policies: Policy[]
  tools: ToolDefinition[]
  hideSecrets(text: string): string
}
/** `closed` is set by the one vote that ends the gate. */
type Decided = { approval: Approval; closed: boolean } | { refusal: VoteRefusal }

/** What the tool's own schemas make of the decision. They may say more than the JSON Schema that the approval has. */
async function readByTool({ kind, tool: name }: Approval, { decision, tools }: Cast): Promise<Reading> {
  const tool = kind === 'tool' || kind === 'outcome' ? tools.find((each) => each.name === name) : undefined
  if (tool !== undefined && decision.decision === 'edit' && decision.args !== undefined)
    return readArgs(tool.input, decision.args)
  const checked =
    tool?.output && decision.value !== undefined
      ? await tryParse(tool.output, structuredClone(decision.value))
      : undefined
  return checked && 'problem' in checked ? checked : {}
}

/** Records a decision, from the API or from a signal. Undefined if the run has no such approval. */
export async function recordDecision(transaction: RunTransaction, cast: Cast): Promise<Decided | undefined> {
  const { sql, run, now } = transaction
  const found = await findApproval(sql, cast.approvalId)
  if (found?.approval.runId !== run.id) return undefined
  let { approval } = found
  if (hasExpired(approval, now)) {
    await closeApproval(transaction, approval.id, 'expired')
    approval = { ...approval, status: 'expired' }
  }

  const { tool, risk } = approval
  const rejudge = (args: JsonObject): Verdict =>
    judgeEdit(
      { tool: tool ?? '', args, risk: risk ?? 'irreversible', caller: run.caller, node: found.nodeGate },
      cast.policies,
    )
  const vote = { ...cast.decision, ...actorOf(cast.voter), at: now.toISOString(), via: cast.via, remark: cast.remark }
  const reading = await readByTool(approval, cast)
  const edit = vote.decision === 'edit' && !('problem' in reading) ? (reading.args ?? vote.args) : undefined
  const ruling = edit && (await judgeEditByRules(transaction, found, edit, cast))
  const ballot = castVote(approval, vote, cast.voter, { rejudge, reading, ruling })
  if ('refusal' in ballot) return ballot
  if ('repeated' in ballot) return { approval, closed: false }

  const closed = ballot.approval.status !== 'pending'
  saveApproval(transaction, {
    ...found,
    approval: ballot.approval,
    typed: vote.decision === 'edit' ? vote.args : found.typed,
  })
  // An edit can bring in another gate, with times of its own.
  if (vote.decision === 'edit' && !closed)
    queueFollowUp(transaction, approval.id, ballot.approval, new Date(approval.createdAt))
  const data = { approvalId: approval.id, kind: approval.kind, tool, status: ballot.approval.status, ...vote }
  transaction.emit(closed ? 'approval.decided' : 'approval.voted', approval.node, data)
  if (closed) transaction.markBusy()
  return { approval: ballot.approval, closed }
}
