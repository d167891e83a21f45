import { activityInfo, heartbeat } from '@temporalio/activity'
import { ApplicationFailure, TemporalFailure } from '@temporalio/common'
import { asFailureMessage } from '../core/values/text.js'
import { RunNotFound } from '../store/run-transaction.js'
import { recordFiring } from '../store/schedules.js'
import { afterEnding } from './aftermath.js'
import { askPerson } from './approvals.js'
import { checkInput, compute } from './compute.js'
import { diversion } from './enter.js'
import { safeMessageOf } from './faults.js'
import { begin, finish } from './lifecycle.js'
import { queueing } from './lines/queueing.js'
import { compact } from './model/compact.js'
import { listCalls } from './model/list-calls.js'
import { callModel } from './model/turn.js'
import { judge, reflect } from './model/verdicts.js'
import { record } from './record-progress.js'
import type { Services } from './services.js'
import { callTool } from './tool/call-tool.js'
import { resolveEffects } from './tool/resolve-effects.js'
import { reviewEffects } from './tool/reuse.js'
import type { Activities, AftermathActivities, Fault, Queued, ScheduleActivities } from './types.js'
import { wait } from './waits.js'
import { type Work, withWholeValues } from './whole-values.js'

export const HEARTBEATS_PER_TIMEOUT = 4

/** The heartbeat is a timer for the whole activity. Whether a call has stalled is for the call's own deadlines to say. */
function activity<Args extends unknown[], Reply>(
  services: Services,
  work: (services: Services, ...args: Args) => Promise<Reply>,
): (...args: Args) => Promise<Reply> {
  return async (...args) => {
    const { heartbeatTimeoutMs, isLocal, workflowExecution, activityType } = activityInfo()
    const timer =
      heartbeatTimeoutMs && !isLocal ? setInterval(heartbeat, heartbeatTimeoutMs / HEARTBEATS_PER_TIMEOUT) : undefined
    try {
      return await work(services, ...args)
    } catch (error) {
      if (error instanceof TemporalFailure) throw error
      if (error instanceof RunNotFound) throw diversion('RunEnded', error.message)
      services.log.warn(
        { err: error, runId: workflowExecution?.workflowId, activity: activityType },
        'An activity failed and will be tried again',
      )
      throw ApplicationFailure.retryable(asFailureMessage(safeMessageOf(services, error)), 'Unexpected')
    } finally {
      clearInterval(timer)
    }
  }
}

/** A model or tool call that has failed for good fails its activity, so that Temporal's UI shows it. */
function failingVisibly<Args extends unknown[], Reply extends { status: string }>(
  call: Work<Args, Reply | Fault>,
): Work<Args, Reply> {
  const isFault = (reply: Reply | Fault): reply is Fault => reply.status === 'failed'
  return async (services, envelope, ...args) => {
    const reply = await call(services, envelope, ...args)
    if (!isFault(reply)) return reply
    const message = asFailureMessage(reply.message)
    throw ApplicationFailure.create({
      type: reply.code,
      message,
      details: [reply],
      nonRetryable: true,
      category: 'BENIGN',
    })
  }
}

type OrQueued<All extends Record<keyof All, (...args: never[]) => unknown>> = {
  [Name in keyof All]: (...args: Parameters<All[Name]>) => Promise<Awaited<ReturnType<All[Name]>> | Queued>
}

export function createActivities(services: Services): OrQueued<Activities> & AftermathActivities & ScheduleActivities {
  const bookkeeping = <Args extends unknown[], Reply extends object>(call: Work<Args, Reply>) =>
    activity(services, withWholeValues(call, ['value']))
  const outside = <Args extends unknown[], Reply extends { status: string }>(call: Work<Args, Reply | Fault>) =>
    // A tool's result comes from the journal, where it is packed already.
    activity(services, queueing(failingVisibly(withWholeValues(call, ['output', 'args', 'editedArgs']))))
  return {
    begin: activity(services, begin),
    record: activity(services, record),
    compute: activity(services, compute),
    finish: bookkeeping(finish),
    callModel: outside(callModel),
    compact: outside(compact),
    reflect: outside(reflect),
    judge: outside(judge),
    callTool: outside(callTool),
    resolveEffects: bookkeeping(queueing(resolveEffects)),
    reviewEffects: bookkeeping(reviewEffects),
    afterEnding: activity(services, afterEnding),
    askPerson: bookkeeping(askPerson),
    wait: bookkeeping(wait),
    listCalls: bookkeeping(listCalls),
    checkInput: bookkeeping(checkInput),
    reportFiring: activity(services, ({ database }, schedule: string, at: string) =>
      recordFiring(database, schedule, at),
    ),
  }
}
