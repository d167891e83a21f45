// Reads a thread's runs as a conversation, whole or as they go.

import { isEndUser } from '../../core/chat/audience.js'
import type { Reading } from '../../core/chat/messages.js'
import { conclude, emptyReply, type Reply, takeEvent } from '../../core/chat/reply.js'
import { type Speaker, speakersOf } from '../../core/chat/speakers.js'
import { LoadingCache } from '../../core/collections/caches.js'
import { hasEnded } from '../../core/contract/run.js'
import { type ApprovalWithRun, deciderOf } from '../../core/gate/viewer.js'
import { ownersOf } from '../../core/people/owner.js'
import { ownershipOf, type Principal } from '../../core/people/principal.js'
import { asText } from '../../core/values/json.js'
import { listApprovals } from '../../store/approval-list.js'
import { readContent } from '../../store/runs.js'
import type { ThreadFilter, ThreadRun } from '../../store/threads.js'
import type { ApiContext } from '../context.js'
import { type EventBatch, storedEvents } from '../runs/follow.js'

const MOST_APPROVALS = 1000
const CACHED_CHARACTERS = 16_000_000

type Content = Pick<Reading, 'reply' | 'approvals'>

/** By run and last event. A conversation's history is read again with each message. */
const endedRuns = new LoadingCache<Content>(CACHED_CHARACTERS, (content) => JSON.stringify(content).length)

export function threadFilterOf(caller: Principal, owner?: string): ThreadFilter {
  const owners = owner === undefined ? ownersOf(ownershipOf(caller)) : [owner]
  return { scope: caller, owners, chatOnly: isEndUser(caller) }
}

async function speakersIn({ library }: ApiContext, run: ThreadRun): Promise<Speaker[]> {
  return speakersOf((await library.pinned(run.program)).plan)
}

async function approvalsOf({ database }: ApiContext, { id }: ThreadRun): Promise<ApprovalWithRun[]> {
  return (await listApprovals(database, {}, { runId: id, order: 'newest', limit: MOST_APPROVALS })).data
}

async function addOutput({ database, library }: ApiContext, run: ThreadRun, reply: Reply): Promise<void> {
  const [{ output }, { plan }] = await Promise.all([readContent(database, run.id), library.pinned(run.program)])
  if (!run.chat || typeof output === 'string') conclude(reply, run.id, asText(output))
  else conclude(reply, run.id, plan.output === undefined ? reply.answer : undefined)
}

/** Gives the run anew each time that `batches` has caught up with it. All readings share one reply. */
export async function* readingsOf(
  context: ApiContext,
  caller: Principal,
  run: ThreadRun,
  batches: AsyncIterable<EventBatch>,
): AsyncGenerator<Reading> {
  const [speakers, reader, reply] = [await speakersIn(context, run), deciderOf(caller, context.config), emptyReply()]
  let [approvals, isStale]: [ApprovalWithRun[], boolean] = [[], false]
  for await (const { events, status } of batches) {
    for (const event of events) takeEvent(reply, event, speakers)
    isStale ||= events.some(({ type }) => type.startsWith('approval.'))
    if (status === undefined) continue
    if (isStale) approvals = await approvalsOf(context, run)
    isStale = false
    if (status === 'succeeded') await addOutput(context, run, reply)
    yield { run: { ...run, status }, reply, approvals, reader }
  }
}

async function* soFar(context: ApiContext, { id, lastEvent, status }: ThreadRun): AsyncGenerator<EventBatch> {
  for await (const events of storedEvents(context, id, 0, lastEvent)) yield { events }
  yield { events: [], status }
}

export async function readingOf(context: ApiContext, caller: Principal, run: ThreadRun): Promise<Reading> {
  const read = async (): Promise<Content> => {
    const { reply, approvals } = (await readingsOf(context, caller, run, soFar(context, run)).next()).value
    return { reply, approvals }
  }
  const content = await (hasEnded(run.status) ? endedRuns.get(`${run.id}@${run.lastEvent}`, read) : read())
  return { ...content, run, reader: deciderOf(caller, context.config) }
}

/** One by one, so that a long thread does not take all of the API's connections. */
export async function readAll(context: ApiContext, caller: Principal, runs: ThreadRun[]): Promise<Reading[]> {
  const readings: Reading[] = []
  for (const run of runs) readings.push(await readingOf(context, caller, run))
  return readings
}
