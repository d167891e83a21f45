// One attempt at a step: its own work, then its checks, within its time.

import type { Step } from '../../core/compile/plan.js'
import { failed, type Result } from '../../core/engine/outcome.js'
import { failure } from '../../core/errors/failure.js'
import { describeMiss } from '../../core/loop/feedback.js'
import { holds, render } from '../compute.js'
import type { StepContext } from '../context.js'
import { runAgent } from './agent.js'
import { runChecks } from './checks.js'
import { outOfTime, runGraph, runMap } from './containers.js'
import { runApproval } from './people.js'
import { runRouter } from './routes.js'
import { runCode, runTool, tookEffectLate } from './tool.js'
import { runWait } from './wait.js'
import { windUp } from './wind-up.js'

type Work<Type> = (step: Step & { type: Type }, context: StepContext) => Promise<Result>

const WORK: { [Type in Step['type']]: Work<Type> } = {
  value: async (step, context) => ({ status: 'succeeded', output: await render(context, step.value) }),
  code: runCode,
  agent: runAgent,
  router: runRouter,
  tool: runTool,
  approval: runApproval,
  wait: runWait,
  map: runMap,
  graph: runGraph,
}

async function workAndCheck(context: StepContext): Promise<Result> {
  const { step, path } = context
  // The step would have been skipped if this were false. It is here for when it throws.
  if (step.if !== undefined) await holds(context, step.if)
  const result = await (WORK[step.type] as Work<Step['type']>)(step, context)
  // An agent checks its own results, and corrects them.
  if (result.status !== 'succeeded' || step.type === 'agent') return result
  const scope = { ...context.scope, output: result.output, calls: [] }
  const checked = await runChecks(step.checks, context, { scope, task: step.description ?? path, position: 'result' })
  if (checked.status === 'passed') return { ...result, evidence: checked.evidence }
  return checked.status === 'missed' ? failed(failure('check_failed', path, describeMiss(checked.miss))) : checked
}

export async function attempt(context: StepContext): Promise<Result> {
  const { step, path, state, role } = context
  if (state.timedOut === undefined) return workAndCheck(context)
  const obstacle = role === 'root' ? undefined : await windUp(context)
  if (obstacle !== undefined) return obstacle
  if (state.timedOut === 'graph') return outOfTime(context)
  if (step.type === 'tool' && (await tookEffectLate(step, context))) return workAndCheck(context)
  return failed(failure('timeout', path, `${path} did not finish within ${(step.timeoutMs ?? 0) / 1000} s.`))
}
