// Maps and graphs. Their code opens them, the scheduler runs the steps inside, and their code then concludes.

import type { GraphStep, MapStep } from '../../core/compile/plan.js'
import { failed, filesOf, INTERRUPTED, outputOf, type Result, stampOf } from '../../core/engine/outcome.js'
import type { StepState } from '../../core/engine/state.js'
import { topologyOf } from '../../core/engine/topology.js'
import { innerPlanOf, nodeIn } from '../../core/engine/tree.js'
import { variesByItem } from '../../core/engine/visits.js'
import { failure } from '../../core/errors/failure.js'
import { ExpressionError } from '../../core/expression/evaluate.js'
import { digest } from '../../core/values/digest.js'
import type { Json } from '../../core/values/json.js'
import { call } from '../calls.js'
import { compute, orElse, pack, render } from '../compute.js'
import type { StepContext } from '../context.js'
import { graphScope } from './scope.js'
import { digestReads } from './visit.js'
import { reviewEffects, windUp } from './wind-up.js'

async function conclude(context: StepContext, steps: StepState[], output: () => Promise<Json>): Promise<Result> {
  const cause = steps.find(({ phase }) => phase === 'failed')?.outcome
  const isWhole = cause === undefined && steps.every(({ phase }) => phase === 'settled')
  // A failure closes gates, and with them any question about an effect. So may a send-back, in a run that succeeds.
  if (context.task.host.state.disturbed && (context.role === 'root' ? isWhole : cause !== undefined)) {
    if ((await windUp(context))?.status === 'interrupted') return INTERRUPTED
  }
  if (!isWhole) return cause?.status === 'failed' ? failed(cause.error) : INTERRUPTED
  // A map or graph counts as having run again only if a step inside it has.
  const stamp = digest(steps.map(({ outcome }) => stampOf(outcome)))
  const files = steps.flatMap(({ outcome }) => filesOf(outcome) ?? [])
  return { status: 'succeeded', output: await output(), stamp, ...(files.length > 0 && { files: digest(files) }) }
}

export async function runMap(step: MapStep, context: StepContext): Promise<Result> {
  const { task, frame, state, accounts, workspace, timed, attempts } = context
  if (state.instance?.kind === 'map') {
    const items = state.instance.ids.map((id) => state.children?.[id] ?? { phase: 'pending' as const })
    const outputs = items.map(({ outcome }) => outputOf(outcome))
    return conclude(context, items, () => pack(context, outputs))
  }
  const list = await render(context, { expression: step.over })
  const ids = await compute(context, 'identify', list, step.over)
  const sharedReads = step.body.reads.filter((read) => !variesByItem(read))
  const shared = await digestReads(context, sharedReads, context.scope)
  const around = { accounts, workspace, timed, attempts }
  return task.end({ type: 'opened', content: { kind: 'map', list, ids, shared }, around, frame })
}

async function outputOfGraph(context: StepContext): Promise<Json> {
  const plan = innerPlanOf(context)
  const ids = plan.nodes.map(({ id }) => id)
  if (plan.output !== undefined)
    return render(
      context,
      plan.output,
      await graphScope(context.task, context, ids, Object.keys(plan.state), () => true),
    )
  const last = ids.filter((id) => topologyOf(plan).dependents(id).length === 0)
  return pack(context, Object.fromEntries(last.map((id) => [id, outputOf(nodeIn(context, id).outcome)])))
}

async function openGraph(step: GraphStep, context: StepContext): Promise<Result> {
  const { task, frame, role, path, key, state, parent } = context
  const { opening } = task.host
  const plan = innerPlanOf(context)
  let { input } = opening
  // What a subgraph gave up when it failed may have been spared for a fork, and undone by that fork since.
  const mayHaveGivenUp = plan.undo !== undefined && state.children !== undefined
  const obstacle = role === 'root' || mayHaveGivenUp ? await reviewEffects(context) : undefined
  if (obstacle !== undefined) return obstacle
  if (role !== 'root') {
    const given = state.call?.input ?? (await render(context, step.input))
    input = await compute(context, 'withDefaults', plan.input ?? null, given)
  }
  if (plan.input !== undefined && role !== 'root' && role !== 'call') {
    const { problem } = await call(context, 'checkInput', { label: `input of ${plan.name}` }, plan.name, input)
    if (problem !== undefined) throw new ExpressionError(`Bad input for ${plan.name}: ${problem}`)
  }
  // A graph without a workspace of its own works in its caller's.
  const { workspace: spec, name: graph } = plan
  const source = spec && (await compute(context, 'workspaceSource', { workspace: spec }, input, opening.runId))
  const workspace = source ? { id: digest(key, source), graph, ...source, write: spec?.write } : context.workspace

  const { timeMs: budgetMs, ...spend } = role === 'root' ? { timeMs: opening.timeLeftMs } : (plan.budget ?? {})
  if (budgetMs !== undefined && budgetMs <= 0) return outOfTime(context)
  // A retry or an approved escalation is a person's way of granting more, so each has this budget afresh.
  const attempt = role === 'call' ? (parent.state.attempt ?? 1) : context.site.attempt
  const account = { ...spend, id: `${key}#${opening.attempt}.${attempt}`, owner: path }
  const accounts = Object.keys(spend).length > 0 ? [...context.accounts, account] : context.accounts
  const timed = context.timed || (role !== 'root' && budgetMs !== undefined)
  const around = { accounts, workspace, timed }
  return task.end({ type: 'opened', content: { kind: 'graph', input }, around, budgetMs, frame })
}

export function outOfTime(context: StepContext): Result {
  const owner = context.role === 'root' ? 'The run' : innerPlanOf(context).name
  return failed(failure('budget_exceeded', context.path || null, `${owner} has used up its time budget.`, 'time'))
}

export function runGraph(step: GraphStep, context: StepContext): Promise<Result> {
  if (context.state.instance === undefined) return openGraph(step, context)
  const nodes = innerPlanOf(context).nodes.map(({ id }) => nodeIn(context, id))
  const inOutput = (message: string): never => {
    throw new ExpressionError(`In the output: ${message}`)
  }
  return conclude(context, nodes, () => orElse(outputOfGraph(context), inOutput))
}
