import { defineSearchAttributeKey } from '@temporalio/common'
import { scheduleActivity, workflowInfo } from '@temporalio/workflow'
import { activityOptions, FIRST_HEARTBEAT_TIMEOUT_MS } from './activity-options.js'

const SCHEDULED_FOR = defineSearchAttributeKey('TemporalScheduledStartTime', 'DATETIME')

/** What a Temporal Schedule starts. The API makes the run, so that it is checked and queued like any other. */
export async function fireSchedule(name: string): Promise<void> {
  const { typedSearchAttributes, startTime } = workflowInfo()
  const at = typedSearchAttributes.get(SCHEDULED_FOR) ?? startTime
  await scheduleActivity(
    'reportFiring',
    [name, at.toISOString()],
    activityOptions(`${name} is due`, FIRST_HEARTBEAT_TIMEOUT_MS),
  )
}
