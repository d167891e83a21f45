// Commands that change a run's course.

import type { Forecast, ForkRequest } from '../../core/contract/run.js'
import { connect } from '../connect.js'
import { EXIT, type ExitCode } from '../exit.js'
import { type FollowFlags, follow } from '../follow/follow.js'
import { readValue } from '../input/data.js'
import { type BudgetFlags, budgetOf } from '../input/run-flags.js'
import type { Invocation } from '../invocation.js'
import { effectsUnder } from '../view/effect.js'

type ReplayFlags = FollowFlags & { dryRun?: boolean }
type ForkFlags = ReplayFlags & {
  from: string
  input?: string
  graphVersion?: string
  effects?: ForkRequest['effects']
  continueThread?: boolean
}

const DOUBTFUL = {
  ask: 'May no longer stand, so a person is asked (--effects answers in advance)',
  reuse: 'May no longer stand, and will be reused',
  repeat: 'May still stand, and will be made again',
}

function showForecast({ terminal }: Invocation, forecast: Forecast, answer?: ForkRequest['effects']): ExitCode {
  const list = (nodes: string[]): string => nodes.join(', ') || 'nothing'
  const nodes = [`Keeps: ${list(forecast.reuse)}`, `Runs:  ${list(forecast.run)}`]
  terminal.result(forecast, [...nodes, ...effectsUnder(DOUBTFUL[answer ?? 'ask'], forecast.effects ?? [])].join('\n'))
  return EXIT.ok
}

export async function retry(invocation: Invocation, id: string, flags: ReplayFlags & BudgetFlags): Promise<ExitCode> {
  const client = connect(invocation)
  if (flags.dryRun) return showForecast(invocation, await client.forecastRetry(id))
  return follow(client, invocation.terminal, await client.retry(id, { budget: budgetOf(flags) }), flags)
}

export async function fork(invocation: Invocation, id: string, flags: ForkFlags): Promise<ExitCode> {
  const client = connect(invocation)
  const input = flags.input === undefined ? undefined : await readValue(flags.input, '--input', invocation)
  const thread = flags.continueThread ? 'continue' : undefined
  const request: ForkRequest = { from: flags.from, input, version: flags.graphVersion, effects: flags.effects, thread }
  if (flags.dryRun) return showForecast(invocation, await client.forecastFork(id, request), flags.effects)
  return follow(client, invocation.terminal, await client.fork(id, request), flags)
}

export async function control(
  invocation: Invocation,
  command: 'cancel' | 'pause' | 'resume',
  id: string,
): Promise<void> {
  const run = await connect(invocation)[command](id)
  invocation.terminal.result(run, `Run ${run.id} is ${run.status}.`)
}

export async function signal(
  invocation: Invocation,
  id: string,
  name: string,
  flags: { data?: string },
): Promise<void> {
  const data = flags.data === undefined ? undefined : await readValue(flags.data, '--data', invocation)
  const run = await connect(invocation).signal(id, name, data)
  invocation.terminal.result(run, `Sent ${name} to run ${run.id}.`)
}
