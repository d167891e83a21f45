import { activityInfo, heartbeat } from '@temporalio/activity'
import { ApplicationFailure, TemporalFailure } from '@temporalio/common'
import { asFailureMessage, messageOf } from '../core/text.js'
import { RunNotFound } from '../store/run-transaction.js'
import { divert } from './entry.js'
import { askPerson, wait } from './gates.js'
import { begin, checkInput, finish, record } from './lifecycle.js'
import { callModel, compact, listCalls } from './model/turn.js'
import { judge, reflect } from './model/verdicts.js'
import { reportFiring, type ScheduleActivities } from './schedule.js'
import type { Services } from './services.js'
import { callTool } from './tool/call-tool.js'
import type { Activities } from './types.js'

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
      if (error instanceof RunNotFound) throw divert('RunEnded', error.message)
      services.log.warn(
        { err: error, runId: workflowExecution?.workflowId, activity: activityType },
        'An activity failed and will be tried again',
      )
      throw ApplicationFailure.retryable(
        asFailureMessage(services.harness.redactor.redact(messageOf(error), { personal: false }).text),
        'Unexpected',
      )
    } finally {
      clearInterval(timer)
    }
  }
}

export function createActivities(services: Services): Activities & ScheduleActivities {
  return {
    begin: activity(services, begin),
    record: activity(services, record),
    finish: activity(services, finish),
    callModel: activity(services, callModel),
    compact: activity(services, compact),
    reflect: activity(services, reflect),
    judge: activity(services, judge),
    callTool: activity(services, callTool),
    askPerson: activity(services, askPerson),
    wait: activity(services, wait),
    listCalls: activity(services, listCalls),
    checkInput: activity(services, checkInput),
    reportFiring: activity(services, reportFiring),
  }
}
