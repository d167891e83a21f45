// A step's visit from start to outcome: an attempt, then writes, error routes and escalation.

import type { StepChange } from '../../core/engine/log.js'
import { type FailedResult, failed, type Next, type Success } from '../../core/engine/outcome.js'
import type { Visit } from '../../core/engine/state.js'
import { type Cursor, innerPlanOf } from '../../core/engine/tree.js'
import { type Failure, failure } from '../../core/errors/failure.js'
import { ExpressionError } from '../../core/expression/evaluate.js'
import { evidenceOf } from '../../core/loop/evidence.js'
import { digest } from '../../core/values/digest.js'
import { type Json, jsonCopy, own } from '../../core/values/json.js'
import { compute, orElse, render } from '../compute.js'
import type { StepContext } from '../context.js'
import type { Task } from '../task.js'
import { callsOf } from './agent.js'
import { attempt } from './attempt.js'
import { refusalOf } from './obstacles.js'
import { escalate } from './people.js'
import { routeFailure, sendBack } from './routes.js'
import { scopeOf, withVisit } from './scope.js'
import { startVisit } from './visit.js'
import { windUp } from './wind-up.js'

/** What starting a step costs, in the steps of an expression. */
const COST_OF_TASK = 1000

type Unstamped = (Success | FailedResult) & { next?: Next; writes?: Record<string, Json> }

export async function runStep(task: Task, cursor: Cursor): Promise<void> {
  const { state, step, path, key, parent } = cursor
  const { launcher } = task.host.dispatcher
  await launcher.paced.run(() => launcher.spend(COST_OF_TASK))
  if (task.stopped) return
  const scope = await scopeOf(task, cursor)
  if (!state.started) await startVisit(task, cursor, scope)

  const visit = state.visit as Visit
  const around = parent?.state.instance?.around
  task.frame = jsonCopy(state.frame ?? {})
  const context: StepContext = {
    ...cursor,
    task,
    visit,
    frame: task.frame,
    site: { path, key, visit: visit.serial, round: visit.round, attempt: state.attempt ?? 1 },
    scope: withVisit(scope, visit),
    accounts: around?.accounts ?? [],
    workspace: around?.workspace,
    timed: around?.timed || step.timeoutMs !== undefined,
    attempts: step.attempts ?? around?.attempts,
  }
  await task.end(await settle(context))
}

/** Turns an expression's error into the failure of the step that it stands in. */
function orExpressionFailure<T>({ path }: StepContext, work: Promise<T>): Promise<T | FailedResult> {
  return orElse(work, (message) => failed(failure('expression_failed', path || null, message)))
}

async function settle(context: StepContext): Promise<StepChange> {
  const { frame, task } = context
  let result = frame.escalated ?? (await orExpressionFailure(context, attempt(context)))
  if (result.status === 'succeeded') {
    const written = await orExpressionFailure(context, succeed(context, result))
    if ('type' in written) return written
    result = written
  }
  const undoes = context.step.type === 'graph' && innerPlanOf(context).undo?.includes('failure')
  if (result.status === 'interrupted' || (undoes && (await windUp(context, true))?.status === 'interrupted'))
    return { type: 'interrupted', frame }

  const { error, to } = await routeFailure(context, result.error)
  if (to?.kind === 'back') {
    const next = await orExpressionFailure(context, sendBack(context, to, error))
    return 'error' in next ? fail(context, next.error) : fail(context, error, next)
  }
  if (to?.kind !== 'escalate') return fail(context, error, to as Next | undefined)
  if (frame.escalated === undefined)
    task.append({ type: 'progressed', frame: Object.assign(frame, { escalated: result }) })
  return consult(context, error)
}

/** Hands a failure to a person. */
async function consult(context: StepContext, cause: Failure): Promise<StepChange> {
  const { step, frame } = context
  const reply = await orExpressionFailure(context, escalate(context, cause))
  if (reply.status === 'interrupted') return { type: 'interrupted', frame }
  if (reply.status === 'failed') return fail(context, cause)
  if (reply.status === 'rejected' || reply.status === 'expired') {
    const message = `${cause.message} It was escalated. ${refusalOf(context, reply).message}`
    return fail(context, { ...cause, message })
  }
  // A router's question from format 1 may still take `approve`, which says nothing about the way to go.
  if (reply.status === 'approved')
    return step.type === 'router' ? fail(context, cause) : { type: 'renewed', cause, feedback: reply.comment, frame }

  const output = reply.value ?? null
  const success: Success = { status: 'succeeded', output, evidence: evidenceOf([]) }
  if (step.type === 'router') success.next = output === 'end' ? { kind: 'end' } : { kind: 'node', node: String(output) }
  const written = await orExpressionFailure(context, succeed(context, success))
  return 'type' in written ? written : fail(context, written.error)
}

/** Of its frame, a finished step keeps what a retry or a send-back goes on from. */
function finished({ task, site, visit, frame }: StepContext, result: Unstamped): StepChange {
  const { conversation, earlier, files } = frame
  const stamp = digest(task.host.opening.runId, site.key, site.visit, site.attempt, visit.inputs).slice(0, 16)
  const outcome = { stamp, files, ...result }
  // The result may read as before, but whatever was found out about the first effect says nothing about this one.
  if (visit.remade !== undefined) outcome.files = digest(outcome.files ?? null, visit.remade)
  return { type: 'finished', outcome, frame: { conversation, earlier, files } }
}

function fail(context: StepContext, error: Failure, next?: Next): StepChange {
  return finished(context, { ...failed(error), next })
}

async function succeed(context: StepContext, success: Success): Promise<StepChange> {
  const { step, plan } = context
  const templates = Object.entries(context.role === 'node' ? context.step.writes : {})
  if (templates.length === 0) return finished(context, success)

  const calls = step.type === 'agent' ? await callsOf(step, context) : []
  const scope = { ...context.scope, output: success.output, calls }
  const writes: [string, Json][] = []
  for (const [key, template] of templates) {
    const write = await render(context, template, scope)
    const { reducer = 'replace', writers = [] } = own(plan.state, key) ?? {}
    const wanted = await compute(context, 'unmetKind', reducer, write, writers.length)
    if (wanted !== null)
      throw new ExpressionError(`The write to state.${key} has to be ${wanted} for its reducer, ${reducer}.`)
    writes.push([key, write])
  }
  return finished(context, { ...success, writes: Object.fromEntries(writes) })
}
