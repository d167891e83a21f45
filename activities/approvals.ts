// Opens approvals and reads their answers, for every kind of gate.

import type { Approval } from '../core/contract/approval.js'
import { INTERRUPTED, type Interrupted } from '../core/engine/outcome.js'
import { approvalTopic } from '../core/engine/site.js'
import { ExpressionError } from '../core/expression/evaluate.js'
import { combineGates, readGate, type Terms } from '../core/gate/terms.js'
import { hasExpired } from '../core/gate/vote.js'
import { digest } from '../core/values/digest.js'
import { type ApprovalBody, closeApproval, findStanding, openApproval } from '../store/approvals.js'
import type { RunTransaction } from '../store/run-transaction.js'
import { enter } from './enter.js'
import type { Services } from './services.js'
import { findWorkerTool } from './tool/invoke.js'
import type { Agreed, Closable, Envelope, Expired, Question, QuestionReply, Rejected, Waiting } from './types.js'

export type GateReply = Agreed | Rejected | Expired | Interrupted | Waiting

/** Several waits as one, which any of them ends. */
export function firstToWaitFor([first, ...others]: Waiting[]): Waiting | undefined {
  if (first === undefined || others.length === 0) return first
  const times = [first, ...others].flatMap(({ ms }) => ms ?? [])
  return { ...first, also: others.map(({ topic }) => topic), ms: times.length > 0 ? Math.min(...times) : undefined }
}

export function bodyOf(
  terms: Terms,
  given: Pick<ApprovalBody, 'title' | 'reason'> & Partial<ApprovalBody>,
): ApprovalBody {
  const { approvals, approvers, remind = null, escalations = [] } = terms
  const blank = { tool: null, risk: null, args: null, schema: null, argsSchema: null, decisions: [] }
  return {
    ...blank,
    ...given,
    title: terms.title ?? given.title,
    show: terms.show ?? given.show ?? null,
    approvals,
    approvers,
    remind,
    escalations,
  }
}

function isPast(deadline: string | null, time: string | Date): boolean {
  return deadline !== null && new Date(deadline) <= new Date(time)
}

/** What an approval means for the call that waits on it. An open one is closed if it is due or `close` says so. */
export async function consultGate(
  transaction: RunTransaction,
  approval: Approval,
  { close }: Closable,
): Promise<GateReply> {
  const { id, status, expiresAt, decisions } = approval
  if (status === 'pending') {
    // Whatever has failed beside it, the question what became of an effect still needs its answer.
    if (close === 'cancelled' && approval.kind === 'outcome') return INTERRUPTED
    const end = hasExpired(approval, transaction.now) ? 'expired' : close
    if (end === undefined) {
      const ms = expiresAt === null ? undefined : new Date(expiresAt).getTime() - transaction.now.getTime()
      return { status: 'waiting', topic: approvalTopic(id), ms }
    }
    await closeApproval(transaction, id, end)
    return consultGate(transaction, { ...approval, status: end }, {})
  }
  // One that ended ahead of its own time did so with the time of a step around it, and nobody has failed to decide.
  if (status === 'expired') return isPast(expiresAt, approval.closedAt ?? transaction.now) ? { status } : INTERRUPTED
  const last = decisions.at(-1)
  if (status === 'superseded' || status === 'cancelled' || last === undefined) return INTERRUPTED
  const { by, comment, value = last.decision === 'respond' ? approval.earlier?.result : undefined } = last
  // A chat's agent could repeat whatever it is told to the end user.
  const isWithheld = transaction.run.chat && last.via !== 'chat' && approval.ifRejected === 'agent_is_told'
  if (status === 'rejected') return isWithheld ? { status, by: 'staff' } : { status, by, comment }
  return { status, by, comment, value }
}

export function askPerson(
  services: Services,
  envelope: Envelope,
  question: Question,
): Promise<QuestionReply | Waiting> {
  const { site, kind, title, reason, show, resultOf, accepts, ifRejected } = question
  return enter(services, envelope, async (transaction) => {
    let terms: Terms
    try {
      terms = combineGates([readGate(question.gate ?? {})])
    } catch (error) {
      if (error instanceof ExpressionError)
        return { status: 'failed', code: 'expression_failed', message: error.message }
      throw error
    }
    const subject = digest(kind, site.key, site.visit, digest(...question.subject))
    const { approval, asked } = await findStanding(transaction, subject, site)
    const tool = resultOf === undefined ? undefined : await findWorkerTool(services, transaction.run, resultOf)
    const schema = question.schema ?? tool?.spec.output ?? null
    const body = bodyOf(terms, { title, reason, show, schema, accepts, ifRejected })
    const open = approval ?? openApproval(transaction, { subject, asked, site, kind, body, timeoutMs: terms.timeoutMs })
    return consultGate(transaction, open, question)
  })
}
