import type { ApprovalView as Approval, ApprovalOrder, ApprovalStatus, Decision } from '../../core/contract/approval.js'
import type { JsonObject } from '../../core/values/json.js'
import type { ApprovalFilter, BelayClient } from '../../sdk/client.js'
import { BelayError } from '../../sdk/error.js'
import { connect } from '../connect.js'
import { EXIT, type ExitCode } from '../exit.js'
import { readObject, readValue } from '../input/data.js'
import { fieldOf, propertyOf, typedBy } from '../input/fields.js'
import type { Invocation } from '../invocation.js'
import { type PageFlags, showPage } from '../listing.js'
import { completeRunId } from '../run-id.js'
import {
  CHANGED_BY_SCHEMA,
  describeDecided,
  describeWithCommands,
  listApprovals,
  wasChangedBySchema,
} from '../view/approval.js'
import { choicesOf, describeCommands, fingerprintOf } from '../view/choices.js'
import { indent } from '../view/text.js'

type Filter = PageFlags &
  Omit<ApprovalFilter, 'status' | 'runId'> & { status?: ApprovalStatus | 'all'; run?: string; order?: ApprovalOrder }
type Flags = {
  comment?: string
  args?: string
  set?: string[]
  value?: string
  text?: string
  earlier?: boolean
  seen?: string
}

export async function approvals(invocation: Invocation, id: string | undefined, filter: Filter): Promise<void> {
  const client = connect(invocation)
  if (id !== undefined) {
    const approval = await client.getApproval(id)
    return invocation.terminal.result(approval, describeWithCommands(approval))
  }
  const { run, mine, decided, kind, graph, tenant, search, since, until, order, limit, after } = filter
  const { status: wanted = decided ? 'all' : 'pending' } = filter
  const status = wanted === 'all' ? undefined : wanted
  const runId = run === undefined ? undefined : await completeRunId(invocation, run)
  const query = { mine, decided, status, runId, kind, graph, tenant, search, since, until, order, limit, after }
  const none = `No ${status ? `${status} ` : ''}approvals${mine ? ' are yours to decide' : decided ? ' have your vote' : ''}.`
  showPage(invocation.terminal, await client.listApprovals(query), listApprovals, none)
}

function changedArguments({ args, argsSchema }: Approval, pairs: string[]): JsonObject {
  const changes = pairs
    .map((pair) => fieldOf(pair, '--set', argsSchema, Object.keys(args ?? {})))
    .map(([name, text]) => [name, typedBy(propertyOf(argsSchema, name), text, `--set ${name}`)])
  return { ...args, ...Object.fromEntries(changes) }
}

async function decisionOf(invocation: Invocation, approval: Approval, flags: Flags): Promise<Decision> {
  const { args, set, value, text, earlier } = flags
  if (args !== undefined) return { decision: 'edit', args: await readObject(args, '--args', invocation) }
  if (set !== undefined) return { decision: 'edit', args: changedArguments(approval, set) }
  if (value !== undefined) return { decision: 'respond', value: await readValue(value, '--value', invocation) }
  if (earlier) return { decision: 'respond' }
  return text === undefined ? { decision: 'approve' } : { decision: 'respond', value: text }
}

function argumentsChanged(approval: Approval): BelayError {
  const detail = `Nothing was decided: the arguments have changed. Read them, and confirm exactly these with --seen.\n\n${describeWithCommands(approval)}`
  return new BelayError({ type: 'about:blank', title: 'Conflict', status: 409, code: 'arguments_changed', detail })
}

/**
 * The arguments that were just fetched are named in the decision only if `--seen` proves that the user has read them.
 * Without them, the server refuses the decision once someone else has made an edit.
 */
function withSeen(decision: Decision, approval: Approval, fingerprint: string | undefined): Decision {
  if (fingerprint === undefined || approval.args === null || approval.status !== 'pending') return decision
  if (fingerprint !== fingerprintOf(approval)) throw argumentsChanged(approval)
  return { ...decision, [decision.decision === 'edit' ? 'seen' : 'args']: approval.args }
}

const NOT_OFFERED = {
  approve: 'asks for input',
  edit: 'has no arguments to edit',
  respond: 'takes no value',
  earlier: 'has no earlier result',
  reject: 'cannot be rejected',
}

/** The API's refusals name its own decisions and fields, and those are not the CLI's commands and flags. */
async function reworded(client: BelayClient, id: string, sent: Decision, error: unknown): Promise<unknown> {
  if (!(error instanceof BelayError) || !['invalid_decision', 'arguments_changed'].includes(error.code)) return error
  const approval = await client.getApproval(id).catch(() => undefined)
  if (approval === undefined) return error
  if (error.code === 'arguments_changed') return argumentsChanged(approval)
  const choice = sent.decision === 'respond' && sent.value === undefined ? 'earlier' : sent.decision
  if (choicesOf(approval).some(([offered]) => offered === choice)) return error
  const detail = `This approval ${NOT_OFFERED[choice]}. Use one of:\n${indent(describeCommands(approval))}`
  return new BelayError({ ...error.problem, detail, errors: undefined })
}

export async function approve(invocation: Invocation, id: string, flags: Flags): Promise<ExitCode> {
  const client = connect(invocation)
  const present = await client.getApproval(id)
  const decision = withSeen(await decisionOf(invocation, present, flags), present, flags.seen)
  const approval = await client.decide(id, { ...decision, comment: flags.comment }).catch(async (error: unknown) => {
    throw await reworded(client, id, decision, error)
  })
  if (wasChangedBySchema(approval, decision)) {
    invocation.terminal.result(approval, `${CHANGED_BY_SCHEMA}\n\n${describeWithCommands(approval)}`)
    return EXIT.waiting
  }
  invocation.terminal.result(approval, describeDecided(approval))
  return EXIT.ok
}

export async function reject(invocation: Invocation, id: string, { comment }: Flags): Promise<void> {
  const approval = await connect(invocation).decide(id, { decision: 'reject', comment })
  invocation.terminal.result(approval, describeDecided(approval))
}
