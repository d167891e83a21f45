// A task is a run, under the same id. So any API process can answer for it, also after a restart.

import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server'
import type { DetailedTask, Task, TaskInputRequests, TaskStore } from '@modelcontextprotocol/server/ext/tasks'
import { hasEnded } from '../../core/contract/run.js'
import { dismissForm, listDismissedForms } from '../../store/dismissed-forms.js'
import { problemOf } from '../http/problems.js'
import { formsFor, requestsOf, takeAnswers } from './forms.js'
import { type Call, cancel, isOwnServedRun, linkTo, type RunSnapshot, resultOf, snapshotOf } from './runs.js'

const POLL_MS = 1000
const WAITING_POLL_MS = 5000

function workingTask(call: Call, { run, pending }: RunSnapshot): Task & { status: 'working' } {
  const links = pending.map((asked) => linkTo(call, asked)).join(' ')
  return {
    taskId: run.id,
    status: 'working',
    statusMessage: links === '' ? `The run is ${run.status}.` : `The run waits for a person: ${links}`,
    createdAt: run.createdAt,
    lastUpdatedAt: run.updatedAt,
    // It lasts as long as its run, which `retention` counts from the end.
    ttlMs: null,
    pollIntervalMs: run.status === 'waiting' ? WAITING_POLL_MS : POLL_MS,
  }
}

async function taskOf(call: Call, id: string): Promise<DetailedTask> {
  const snapshot = await snapshotOf(call, id)
  const task = workingTask(call, snapshot)
  const { status } = snapshot.run
  const ended = { ...task, statusMessage: `The run's status is ${status}.` }
  if (status === 'cancelled') return { ...ended, status }
  if (hasEnded(status)) return { ...ended, status: 'completed', result: resultOf(call, snapshot) }
  const dismissed = await listDismissedForms(call.context.database, id)
  const forms = (await formsFor(call, id)).filter(({ key }) => !dismissed.includes(key))
  if (forms.length === 0) return task
  return { ...task, status: 'input_required', inputRequests: requestsOf(forms) as TaskInputRequests }
}

async function update(call: Call, id: string, responses: Record<string, unknown>): Promise<void> {
  const { dismissed, refusals } = await takeAnswers(call, id, responses)
  for (const key of dismissed) await dismissForm(call.context.database, id, key)
  if (refusals.length > 0) throw new ProtocolError(ProtocolErrorCode.InvalidParams, refusals.join(' '))
}

export function runsAsTasks(call: Call): TaskStore {
  /** Undefined for a run that is not the caller's. The cause of an internal error goes only to the log. */
  const ifOwn = async <Result>(id: string, work: () => Promise<Result>): Promise<Result | undefined> => {
    try {
      return (await isOwnServedRun(call, id)) ? await work() : undefined
    } catch (error) {
      if (error instanceof ProtocolError || !(error instanceof Error)) throw error
      const { status, message } = problemOf(error, call.request)
      if (status === 404) return undefined
      throw new ProtocolError(ProtocolErrorCode.InternalError, message)
    }
  }
  return {
    create: async ({ context }) => workingTask(call, await snapshotOf(call, String(context?.runId))),
    get: (id) => ifOwn(id, () => taskOf(call, id)),
    update: async (id, responses) => (await ifOwn(id, () => update(call, id, responses).then(() => true))) ?? false,
    cancel: async (id) => (await ifOwn(id, () => cancel(call, id).then(() => true))) ?? false,
  }
}
