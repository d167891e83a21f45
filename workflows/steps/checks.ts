import type { Check } from '../../core/compile/plan.js'
import { isBeyondWorkers } from '../../core/errors/failure.js'
import type { Scope } from '../../core/expression/types.js'
import { type Evidence, evidenceOf, type PassedCheck, strengthOf } from '../../core/loop/evidence.js'
import type { Miss } from '../../core/loop/feedback.js'
import type { NamedFile } from '../../core/loop/message.js'
import { RUN_COMMAND } from '../../core/loop/names.js'
import { asText, isJsonObject, type Json } from '../../core/values/json.js'
import { abridge } from '../../core/values/text.js'
import { callAt, judge, report } from '../calls.js'
import { holds, orElse, render, renderLongText, whole } from '../compute.js'
import type { StepContext } from '../context.js'
import { type Obstacle, obstacleOf } from './obstacles.js'
import { runCall } from './tool.js'

const RECORDED_SAW_LENGTH = 2000

export type Checked = { status: 'passed'; evidence: Evidence } | { status: 'missed'; miss: Miss } | Obstacle

/** `failed` is absent if the check passed. `result` is a tool's, which the check's other fields may read. */
type Finding = { status: 'found'; failed?: string; saw: Json; result?: Json } | Obstacle

type ToolCheck = Check & { kind: 'tool' | 'command' | 'code' }
/** What is being checked. `scope` has `output`, and `task` with its `files` is what a judge is told was asked for. */
export type Candidate = { scope: Scope; task: string; files?: NamedFile[]; position: string }

/** A result of the wrong shape makes an assertion throw, and that is the result's fault. */
function assertion(context: StepContext, source: string, scope: Scope): Promise<string | undefined> {
  const verdict = holds(context, source, scope).then((met) => (met ? undefined : `The check "${source}" is false.`))
  return orElse(verdict, (message) => message)
}

/** Only `true` passes, so a function that forgets to return lets nothing through. */
function objectionOf(verdict: Json): string | undefined {
  if (verdict === true) return undefined
  if (typeof verdict === 'string' && verdict !== '') return abridge(verdict, RECORDED_SAW_LENGTH)
  return `The check's function gave ${abridge(JSON.stringify(verdict), 100)}, not true.`
}

async function byTool(check: ToolCheck, context: StepContext, at: Candidate): Promise<Finding> {
  const [tool, args] =
    check.kind === 'command'
      ? [RUN_COMMAND, { argv: await render(context, check.argv, at.scope) }]
      : [check.kind === 'tool' ? check.tool : check.function, await render(context, check.args, at.scope)]
  const reply = await runCall(context, at.position, { tool, args, caller: 'check' }, at.task)
  if (reply.status === 'failed' && reply.code === 'tool_failed' && !isBeyondWorkers(reply))
    return { status: 'found', failed: `The check's call to ${tool} failed.`, saw: reply.message }
  if (reply.status !== 'done') return obstacleOf(context, reply)
  const result = reply.value ?? null
  if (check.kind === 'tool') {
    const failed = check.assert && (await assertion(context, check.assert, { ...at.scope, result }))
    return { status: 'found', failed, saw: result, result }
  }
  const ran = await whole(context, result)
  if (check.kind === 'code') return { status: 'found', failed: objectionOf(ran), saw: at.scope.output ?? null }
  const { exitCode = null, stdout = '', stderr = '' } = isJsonObject(ran) ? ran : {}
  const failed =
    exitCode === 0 ? undefined : `The command ${asText(await whole(context, args))} ended with exit code ${exitCode}.`
  return { status: 'found', failed, saw: `${asText(stdout)}${asText(stderr)}`, result }
}

async function byJudge(check: Check & { kind: 'judge' }, context: StepContext, at: Candidate): Promise<Finding> {
  const result = at.scope.output ?? null
  const rubric = await renderLongText(context, check.rubric, at.scope)
  const request = {
    ...callAt(context, at.position),
    model: check.model,
    rubric,
    task: at.task,
    files: at.files,
    result,
  }
  const verdict = await judge(context, 'judge', { ...request, purpose: 'judge' })
  if (verdict.status !== 'judged') return obstacleOf(context, verdict)
  return { status: 'found', failed: verdict.pass ? undefined : `A judge found: ${verdict.reason}`, saw: result }
}

async function examine(check: Check, context: StepContext, at: Candidate): Promise<Finding> {
  const saw = at.scope.output ?? null
  if (check.kind === 'assert') return { status: 'found', failed: await assertion(context, check.assert, at.scope), saw }
  const finding = check.kind === 'judge' ? byJudge(check, context, at) : byTool(check, context, at)
  return orElse(finding, (failed): Finding => ({ status: 'found', failed, saw }))
}

function expectationOf(check: Exclude<Check, { kind: 'judge' }>): string {
  if (check.kind === 'code') return "that the check's function accepts the result"
  return check.kind === 'command' ? 'exit code 0' : (check.assert ?? 'that the call succeeds')
}

export function reportMiss(context: StepContext, position: string, { check, failed, expected, saw }: Miss): void {
  const data = { check, failed, expected, saw: abridge(asText(saw), RECORDED_SAW_LENGTH) }
  report(context, 'check.failed', [position, check], data)
}

/** Runs the checks in order, up to the first that fails. */
export async function runChecks(checks: Check[], context: StepContext, candidate: Candidate): Promise<Checked> {
  const passed: PassedCheck[] = []
  for (const [index, check] of checks.entries()) {
    const finding = await examine(check, context, { ...candidate, position: `${candidate.position}/check${index}` })
    if (finding.status !== 'found') return finding
    const scope = { ...candidate.scope, result: finding.result ?? null }
    const shown = async (template: Check['saw'], fallback: Json): Promise<Json> =>
      whole(context, template === undefined ? fallback : await orElse(render(context, template, scope), () => fallback))
    const usual = check.kind === 'judge' ? await shown(check.rubric, 'what the rubric asks for') : expectationOf(check)
    const expected = asText(check.expected === undefined ? usual : await shown(check.expected, usual))

    if (finding.failed !== undefined) {
      const [saw, fence] = [await shown(check.saw, finding.saw), (await shown(check.fence, null)) ?? undefined]
      const miss = { check: index, failed: finding.failed, expected, saw, fence }
      reportMiss(context, candidate.position, miss)
      return { status: 'missed', miss }
    }
    const record = { kind: check.kind, expected, strength: strengthOf(check) }
    report(context, 'check.passed', [candidate.position, index], { check: index, ...record })
    passed.push(record)
  }
  return { status: 'passed', evidence: evidenceOf(passed) }
}
