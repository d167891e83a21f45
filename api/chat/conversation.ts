// One person's thread with one graph: what they can do in it, whichever protocol they speak.

import { asksForValue, asksTheChat, CHAT, wasDecidedInChat } from '../../core/chat/audience.js'
import { type Reading, replyMessages, requestsIn, runIdOf } from '../../core/chat/messages.js'
import { isAtWork, replyToStop } from '../../core/chat/stop.js'
import type { Plan } from '../../core/compile/plan.js'
import type { Approval, Decision } from '../../core/contract/approval.js'
import { hasEnded } from '../../core/contract/run.js'
import { actorOf } from '../../core/people/owner.js'
import type { Principal } from '../../core/people/principal.js'
import { coversGraph } from '../../core/people/scope.js'
import { validateInput } from '../../core/schema/validate.js'
import { digest } from '../../core/values/digest.js'
import type { Json, JsonObject } from '../../core/values/json.js'
import { pendingApprovalIds } from '../../store/approvals.js'
import { pendingKeys } from '../../store/callbacks.js'
import { wasUndoneOnRequest } from '../../store/failed-runs.js'
import { findGraph } from '../../store/graphs/versions.js'
import { withRun } from '../../store/run-transaction.js'
import { cancelRun, queueStart, readContent, reopenRun } from '../../store/runs.js'
import { listThreadRuns, type ThreadKey, type ThreadRun } from '../../store/threads.js'
import { isUndoing } from '../../store/undo.js'
import { describeCaller, hasOneOf } from '../access/roles.js'
import { decide } from '../approvals/decide.js'
import type { ApiContext } from '../context.js'
import { invalid, notFound, Problem } from '../http/problems.js'
import { wasRejected } from '../runs/bulk-retry.js'
import { submitRun } from '../runs/submissions.js'
import { requireFunds } from '../tenants/limits.js'
import { readAll, readingOf, threadFilterOf } from '../threads/readings.js'
import { type Attachment, storeAttachments } from './attachments.js'

/** How many of a thread's latest runs a front end is given. */
const RECENT_RUNS = 100

export type NewMessage = { id: string; text: string; files: Attachment[] }
/** To the request with this approval's id. It has no arguments: the stored ones run. */
export type Answer = { id: string; agrees: boolean; value?: Json; reason?: string }

export function requestIdsOf(reading: Reading): string[] {
  return replyMessages(reading).flatMap(({ parts }) => requestsIn(parts).map(({ request }) => request.id))
}

/** `submit` would also open the run's transcripts and errors to a person, so it is not taken in place of `chat`. */
function requireChatRole(caller: Principal): void {
  if (caller.user === undefined || hasOneOf(caller, [CHAT, 'read'])) return
  const remedy = 'Give end users that role in place of submit. A key that has both has to send "Belay-Roles: chat".'
  throw new Problem(403, 'forbidden', `${describeCaller(caller)} needs the role chat for this. ${remedy}`)
}

export class Conversation {
  private readonly key: ThreadKey

  private constructor(
    readonly context: ApiContext,
    readonly caller: Principal,
    private readonly graph: string,
    private readonly thread: string,
  ) {
    this.key = { ...threadFilterOf(caller), chatOnly: true, graph, thread }
  }

  static async open(context: ApiContext, caller: Principal, graph: string, thread: string): Promise<Conversation> {
    requireChatRole(caller)
    const saved = coversGraph(caller, graph) ? await findGraph(context.database, graph) : undefined
    if (!saved?.plan.serve?.includes(CHAT))
      throw new Problem(404, 'not_found', `No graph ${JSON.stringify(graph)} has \`serve: [chat]\`.`)
    return new Conversation(context, caller, graph, thread)
  }

  recentRuns(): Promise<ThreadRun[]> {
    return listThreadRuns(this.context.database, this.key, { latest: true, limit: RECENT_RUNS })
  }

  async run(id: string): Promise<ThreadRun> {
    const [run] = await listThreadRuns(this.context.database, this.key, { id, limit: 1 })
    if (run === undefined) throw notFound('message', id)
    return run
  }

  read(run: ThreadRun): Promise<Reading> {
    return readingOf(this.context, this.caller, run)
  }

  async history(runs?: ThreadRun[]): Promise<Reading[]> {
    return readAll(this.context, this.caller, runs ?? (await this.recentRuns()))
  }

  /** What a client that connects again should follow: the first run at work, or else the one that moved last. */
  async current(): Promise<ThreadRun | undefined> {
    const runs = await this.recentRuns()
    return runs.find(isAtWork) ?? runs.toSorted((a, b) => a.updatedAt.getTime() - b.updatedAt.getTime()).at(-1)
  }

  /** A message that is sent again gives the run that it started. */
  async send({ id, text, files: attachments }: NewMessage, traceparent?: unknown): Promise<ThreadRun> {
    const { context, caller, graph, thread } = this
    if (text.trim() === '' && attachments.length === 0)
      throw invalid('invalid_request', [{ path: 'messages', message: 'The last message has no text and no file' }])
    const submitter = { caller, traceparent, idempotencyKey: `chat:${digest(graph, thread, id)}` }
    const submit = async (): Promise<string> => {
      const { plan } = await context.library.untaught(graph)
      const files = await storeAttachments(context, caller, attachments)
      const input = inputOf(plan, text, files)
      return submitRun(context, submitter, { graph, thread, input, metadata: { messageId: id } })
    }
    const run = await this.run(await submit().catch((error) => this.explain(error)))
    await this.dropPassedOver(run)
    return run
  }

  /** Whatever is not the sender's to mend goes to the log instead. */
  private explain(error: unknown): never {
    if (!(error instanceof Problem) || ['invalid_input', 'invalid_request'].includes(error.code)) throw error
    if (error.code === 'idempotency_key_reused')
      throw new Problem(409, 'message_changed', 'A message cannot be changed once it is sent. Send a new one.')
    this.context.log.warn({ err: error, graph: this.graph }, 'A chat message was refused')
    throw new Problem(error.status === 402 ? 402 : 503, 'unavailable', 'This chat cannot take messages at the moment.')
  }

  /**
   * A user who writes rather than answer the agent has moved on, and the new run's agent reads both. The earlier run
   * is left alone if it waits for anyone or anything else too, or if cancelling it would undo its effects.
   */
  private async dropPassedOver(latest: ThreadRun): Promise<void> {
    const waiting = (await this.recentRuns()).filter(({ status, seq }) => status === 'waiting' && seq < latest.seq)
    for (const run of waiting) {
      const [{ plan }, { approvals, reply }] = [await this.context.library.pinned(run.program), await this.read(run)]
      const calls = reply.parts.flatMap((part) => (part.type === 'tool' && part.state === 'waiting' ? [part] : []))
      const passedOver = approvals
        .filter(({ approval }) => asksTheChat(approval) && approval.createdAt < latest.createdAt)
        .filter(({ approval }) => approval.status === 'pending' && approval.decisions.length === 0)
        .map(({ approval }) => approval.id)
      const isPassedOver = (id = ''): boolean => passedOver.includes(id) && calls.some((call) => call.approvalId === id)
      if (plan.undo?.includes('cancel') || !calls.every(({ approvalId }) => isPassedOver(approvalId))) continue
      await withRun(this.context.database, run.id, async (transaction) => {
        // A run with a timer is not `waiting`. What a called graph waits for counts as the run's own.
        if (transaction.status !== 'waiting') return
        const [open, callbacks] = await Promise.all([pendingApprovalIds(transaction), pendingKeys(transaction)])
        const events = transaction.run.waitingOn ?? []
        if (open.length > 0 && open.every(isPassedOver) && callbacks.length === 0 && events.length === 0)
          await cancelRun(transaction, actorOf(this.caller))
      })
      this.context.deliver()
    }
  }

  /** Goes on with the thread's latest run if it has failed, unless a person has rejected it or had its effects undone. */
  async tryAgain(run: ThreadRun): Promise<void> {
    const { context, caller } = this
    if (run.status !== 'failed' || (await this.recentRuns()).at(-1)?.id !== run.id) return
    const { error } = await readContent(context.database, run.id)
    if (error === null || (await wasRejected(context, { ...run, error }))) return
    await requireFunds(context, caller.tenant ?? null).catch((error) => this.explain(error))
    await withRun(context.database, run.id, async (transaction) => {
      if (transaction.status !== 'failed' || isUndoing(transaction.run)) return
      if (await wasUndoneOnRequest(transaction.sql, run.id)) return
      reopenRun(transaction, actorOf(caller), 'retry')
      await queueStart(transaction)
    })
    context.deliver()
  }

  /** An answer to what has been settled in the meantime changes nothing, so one can be sent twice. */
  async answer(reading: Reading, answers: Answer[]): Promise<void> {
    const open = requestIdsOf(reading)
    const due = answers.flatMap((answer) => {
      const approval = reading.approvals.find((each) => each.approval.id === answer.id)?.approval
      if (approval !== undefined && open.includes(answer.id)) return [{ approval, answer }]
      if (approval !== undefined && (asksTheChat(approval) || wasDecidedInChat(approval))) return []
      throw notYours()
    })
    for (const { approval, answer } of due) {
      const ballot = { approvalId: approval.id, decision: decisionOf(approval, answer), via: 'chat' } as const
      await decide(this.context, this.caller, ballot).catch((error: unknown) => {
        if (!(error instanceof Problem && error.code === 'already_decided')) throw error
      })
    }
  }

  /** `messageId` is a reply's, or that of the user's message before it. Gives the id of the reply that is cancelled. */
  async cancel(messageId?: string): Promise<string> {
    const runs = await this.recentRuns()
    const run =
      messageId === undefined
        ? requireReplyToStop(runs)
        : (runs.findLast(({ metadata }) => metadata.messageId === messageId) ?? (await this.run(runIdOf(messageId))))
    await withRun(this.context.database, run.id, async (transaction) => {
      if (!transaction.ended) await cancelRun(transaction, actorOf(this.caller))
      else if (transaction.status !== 'cancelled') throw nothingToCancel('That reply has ended already.')
    })
    this.context.deliver()
    return run.id
  }
}

function nothingToCancel(detail: string): Problem {
  return new Problem(409, 'nothing_to_cancel', detail)
}

function requireReplyToStop(runs: ThreadRun[]): ThreadRun {
  const run = replyToStop(runs, Date.now())
  if (run !== undefined) return run
  const unfinished = runs.filter(({ status }) => !hasEnded(status)).map(({ id }) => id)
  if (unfinished.length === 0) throw nothingToCancel('This chat has no unfinished reply.')
  const detail = 'Nothing was cancelled, as it is not clear which reply is meant.'
  throw new Problem(409, 'which_reply', `${detail} Send an unfinished one as messageId: ${unfinished.join(', ')}.`)
}

export function notYours(): Problem {
  return new Problem(403, 'not_an_approver', 'This conversation has no such request for you to decide.')
}

function inputOf(plan: Plan, message: string, files: JsonObject[]): JsonObject {
  const takesFiles = files.length > 0 || validateInput(plan, { message, files }).length === 0
  return takesFiles ? { message, files } : { message }
}

function decisionOf(approval: Approval, { agrees, value, reason }: Answer): Decision {
  if (!agrees) return { decision: 'reject', comment: reason }
  return asksForValue(approval) ? { decision: 'respond', value } : { decision: 'approve', comment: reason }
}
