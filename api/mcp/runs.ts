// The runs that a call may see, and what it is told of them.

import type { CallToolResult } from '@modelcontextprotocol/server'
import type { FastifyRequest } from 'fastify'
import { MCP_TOOLS } from '../../core/compile/format.js'
import { hasEnded, type Run } from '../../core/contract/run.js'
import { label } from '../../core/contract/values.js'
import type { ApprovalWithRun, Decider } from '../../core/gate/viewer.js'
import { actorOf, ownersOf } from '../../core/people/owner.js'
import { ownershipOf } from '../../core/people/principal.js'
import { covers } from '../../core/people/scope.js'
import { listApprovals } from '../../store/approval-list.js'
import { withRun } from '../../store/run-transaction.js'
import { readProgress } from '../../store/run-views.js'
import { cancelRun, readHeader } from '../../store/runs.js'
import { findPlace } from '../../store/scope.js'
import type { ApiContext } from '../context.js'
import { showRun } from '../runs/show-run.js'

/** One request to /mcp. Nothing is kept from one to the next. */
export interface Call {
  context: ApiContext
  request: FastifyRequest
  /** Aborts when the client has gone away. */
  connected: AbortSignal
  /** Whether the client has said that it shows forms to its person. */
  showsForms: boolean
}

const MOST_APPROVALS = 20
const MAY_REPEAT = 'What the run did before it ended may still stand, and a new run would do it again.'

/** `lastEvent` was read before the rest. */
export type RunSnapshot = { run: Run; pending: ApprovalWithRun[]; lastEvent: number }

/** No role widens this: a model chooses the id, and anything that it has read can tell it which. */
export async function isOwnServedRun({ context, request: { caller } }: Call, id: string): Promise<boolean> {
  const { database, library } = context
  const place = label.safeParse(id).success ? await findPlace(database, 'run', id) : undefined
  if (!place?.owner || !covers(caller, place) || !ownersOf(ownershipOf(caller)).includes(place.owner)) return false
  const { plan } = await library.pinned((await readHeader(database, id)).program)
  return plan.serve?.includes('mcp') === true
}

/** The oldest ones. With `awaiting`, only those that wait for that vote. */
export async function pendingApprovals(
  { context, request }: Call,
  runId: string,
  awaiting?: Decider,
): Promise<ApprovalWithRun[]> {
  const filter = { runId, status: 'pending' as const, awaiting, limit: MOST_APPROVALS }
  return (await listApprovals(context.database, request.caller, filter)).data
}

export async function snapshotOf(call: Call, id: string): Promise<RunSnapshot> {
  const [progress] = await readProgress(call.context.database, [id])
  const [run, pending] = await Promise.all([showRun(call.context, id), pendingApprovals(call, id)])
  return { run, pending, lastEvent: progress?.lastEvent ?? 0 }
}

/** Holds until the run has ended, or is waiting with an event beyond `afterEvent`. */
export async function untilAtRest(
  { context, connected }: Call,
  id: string,
  seconds: number,
  afterEvent = 0,
): Promise<void> {
  await context.watcher.until(
    id,
    ({ status, lastEvent }) => hasEnded(status) || (status === 'waiting' && lastEvent > afterEvent),
    seconds * 1000,
    connected,
  )
}

/** A run that has ended stays as it is. */
export async function cancel({ context, request }: Call, id: string): Promise<void> {
  await withRun(context.database, id, async (transaction) => {
    if (!transaction.ended) await cancelRun(transaction, actorOf(request.caller))
  })
  context.deliver()
}

export function consoleUrl({ context, request }: Call): string {
  return context.settings.url ?? `${request.protocol}://${request.host}`
}

export function linkTo(call: Call, { approval }: ApprovalWithRun): string {
  return `${consoleUrl(call)}/#/approvals/${approval.id}`
}

/** A run that has ended has approvals if it is not known what became of one of its effects. */
function adviceOn({ run, pending }: RunSnapshot): string | undefined {
  const person = pending.length > 0 ? 'A person has to decide at the links in approvals. You cannot. ' : ''
  if (!hasEnded(run.status))
    return `The run has no result yet. ${person}Call ${MCP_TOOLS.status} with its runId. Do not start it again.`
  if (person !== '') return `${person}Until then, do not start the job again.`
  if (run.status === 'failed') return `${MAY_REPEAT} A person can retry this one from where it failed.`
  return run.status === 'cancelled' ? MAY_REPEAT : undefined
}

/** `notes` say what the run itself does not, such as why a decision did not count. */
export function resultOf(call: Call, snapshot: RunSnapshot, notes: string[] = []): CallToolResult {
  const { id: runId, status, output, error } = snapshot.run
  const approvals = snapshot.pending.map((asked) => {
    const { kind, title } = asked.approval
    return { kind, title, url: linkTo(call, asked) }
  })
  const next = adviceOn(snapshot)
  const report = {
    runId,
    status,
    ...(status === 'succeeded' && { output }),
    ...(status === 'failed' && error && { error: { code: error.code, node: error.node, message: error.message } }),
    ...(approvals.length > 0 && { approvals }),
    ...(next !== undefined && { next }),
    ...(notes.length > 0 && { notes }),
  }
  return {
    content: [{ type: 'text', text: JSON.stringify(report) }],
    structuredContent: report,
    isError: status === 'failed' || status === 'cancelled',
  }
}
