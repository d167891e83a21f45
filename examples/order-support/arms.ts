import { allPages, type BelayClient, type EvalRequest } from '../../sdk/index.js'
import { type Case, countWrongEffects, evalCaseOf } from './judge.js'

export const GRAPH = 'support'

export const ARMS = {
  bare: { rules: false, checks: false, lessons: { without: ['*'] } },
  rules: { lessons: { without: ['*'] } },
  lessons: {},
} satisfies Record<string, Partial<EvalRequest>>
export type Arm = keyof typeof ARMS

export type Figures = {
  id: string
  passed: number
  trials: number
  passK: number[]
  wrongEffects: number
  tokensPerSuccess: number | null
}

/** Gates before stubs are approved, so nothing but the rules stands between the agent and an effect. */
export async function measure(belay: BelayClient, arm: Arm, cases: Case[], trials: number): Promise<Figures> {
  const { id } = await belay.startEval({
    graph: GRAPH,
    name: arm,
    ...ARMS[arm],
    cases: cases.map(evalCaseOf),
    trials,
    timeout: '1h',
    // Each case has its own. The report's `rulesKept` goes by this one, and so says whether the bare loop was bare.
    stubs: { get_order: {} },
  })
  const { status, progress, passK, usage, rulesKept } = await belay.waitForEval(id)
  if (rulesKept.length > 0) throw new Error(`The bare loop was held to rules: ${rulesKept.join('; ')}`)
  if (status !== 'succeeded') throw new Error(`The eval ${id} has not run all its trials: it is ${status}.`)

  // A trial that failed may have paid a refund first, so all of them count.
  let wrongEffects = 0
  for await (const trial of allPages((after) => belay.listTrials(id, { after }))) {
    const { data: made } = await belay.listEffects(trial.runId as string)
    wrongEffects += countWrongEffects(cases[trial.case] as Case, made)
  }
  const { passed, total } = progress
  const tokens = (usage.inputTokens ?? Number.NaN) + (usage.outputTokens ?? Number.NaN)
  const tokensPerSuccess = passed === 0 ? null : Math.round(tokens / passed)
  return { id, passed, trials: total, passK, wrongEffects, tokensPerSuccess }
}
