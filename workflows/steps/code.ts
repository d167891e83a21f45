// A graph's own function is called as a tool that only reads is.

import type { CodeStep } from '../../core/compile/plan.js'
import type { Result } from '../../core/engine/outcome.js'
import { render } from '../compute.js'
import type { StepContext } from '../context.js'
import { obstacleOf } from './people.js'
import { FIRST_OCCURRENCE, useTool } from './tool.js'

export async function runCode(step: CodeStep, context: StepContext): Promise<Result> {
  const args = await render(context, step.args)
  const call = { tool: step.function, args, occurrence: FIRST_OCCURRENCE, caller: 'node' } as const
  const reply = await useTool(context, 'call', call, context.path)
  if (reply.status === 'cleared') throw new Error(`${step.function} was not called`)
  return reply.status === 'done' ? { status: 'succeeded', output: reply.value ?? null } : obstacleOf(context, reply)
}
