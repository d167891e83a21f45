import { describeProblem } from '../../core/compile/graph-file.js'
import { type Eval, type EvalComparison, EvalRequest, type Trial } from '../../core/contract/eval.js'
import { explainComparison, headlineOf } from '../../core/evals/wording.js'
import { isJsonObject } from '../../core/values/json.js'
import { formatPath, toPath } from '../../core/values/path.js'
import { allPages, type BelayClient } from '../../sdk/client.js'
import { connect } from '../connect.js'
import { EXIT, type ExitCode, UsageError } from '../exit.js'
import { outageNotes } from '../follow/follow.js'
import { type Data, readDataFile } from '../input/data.js'
import type { Invocation } from '../invocation.js'
import { collect } from '../listing.js'
import { describeUsage, indent, percent, table } from '../view/text.js'

type Overrides = { graph?: string; graphVersion?: string; trials?: number; against?: string }
type Flags = Overrides & { threshold: number; passK: number; baseline?: string; again?: string }

const MOST_FAILURES_SHOWN = 20
/** pass^k is a mean of fractions, so a score that equals the threshold may fall short of it in the last bit. */
const ROUNDING = 1e-9

/** The file is a request to `POST /v1/evals`, or only its list of cases. */
function requestOf(
  file: string,
  { value, lineOf }: Data,
  { graph, graphVersion: version, trials, against }: Overrides,
): EvalRequest {
  const isList = Array.isArray(value)
  const written = isList ? { cases: value } : value
  if (!isJsonObject(written)) throw new UsageError(`${file} has to hold \`graph\` and \`cases\`, or a list of cases.`)
  const given = Object.entries({ graph, version, trials, against }).filter(([, flag]) => flag !== undefined)
  const parsed = EvalRequest.safeParse({ ...written, ...Object.fromEntries(given) })
  if (parsed.success) return parsed.data

  const faults = parsed.error.issues.flatMap((issue) => {
    const path = toPath(issue.path)
    if (issue.code === 'unrecognized_keys')
      return issue.keys.map((key) => ({ path: [...path, key], message: 'unknown field' }))
    const noGraph = path[0] === 'graph' && written.graph === undefined
    return [{ path, message: noGraph ? 'name the graph here, or with --graph' : issue.message }]
  })
  const lines = faults
    .slice(0, MOST_FAILURES_SHOWN)
    .map(({ path, message }) =>
      describeProblem({ path: formatPath(path), message, line: lineOf(isList ? path.slice(1) : path) }, file),
    )
  throw new UsageError(lines.join('\n'))
}

function describeEval(result: Eval, failures: Trial[], comparison: EvalComparison | undefined): string[] {
  const scores = result.passK.map((score, index) => {
    const interval = result.passKIntervals[index]
    return [
      `pass^${index + 1}`,
      percent(score),
      interval ? `(${percent(interval.low)} to ${percent(interval.high)})` : '',
    ]
  })
  const failed = failures
    .slice(0, MOST_FAILURES_SHOWN)
    .map(({ name, trial, runId, reason }) => [name, `trial ${trial}`, runId ?? '', reason ?? ''])
  const more = failures.length - failed.length
  return [
    `${result.progress.passed} of ${result.progress.total} trials passed: ${describeUsage(result.usage)}.`,
    ...(scores.length > 0 ? [indent(table(scores))] : []),
    ...(failed.length > 0 ? ['Failed:', indent(table(failed))] : []),
    ...(more > 0 ? [`  and ${more} more, which --json lists`] : []),
    ...(result.stubbed.length > 0 ? [`Not really called: ${result.stubbed.join(', ')}`] : []),
    ...(result.rulesKept.length > 0 ? [`Rules that still held: ${result.rulesKept.join('; ')}`] : []),
    ...(comparison
      ? [`Against ${comparison.baseline}. ${headlineOf(comparison)}.`, explainComparison(comparison)]
      : []),
  ]
}

function requireTrials(k: number, trials = 1): void {
  if (k > trials) throw new UsageError(`pass^${k} needs at least ${k} trials: add --trials ${k}.`)
}

/** Checks what it can before anything is paid for, and gives the function that starts the eval. */
async function prepare(
  invocation: Invocation,
  file: string | undefined,
  flags: Flags,
): Promise<(client: BelayClient) => Promise<Eval>> {
  const { again, passK, graphVersion: version, against, trials } = flags
  if (file !== undefined && again === undefined) {
    const request = requestOf(file, await readDataFile(file, invocation), flags)
    requireTrials(passK, request.trials)
    return (client) => client.startEval(request)
  }
  if (file !== undefined || again === undefined)
    throw new UsageError('Name a file of cases, or else an earlier eval with --again.')
  return async (client) => {
    requireTrials(passK, trials ?? (await client.getEval(again)).trials)
    return client.rerunEval(again, { version, against, trials })
  }
}

export async function evaluate(invocation: Invocation, file: string | undefined, flags: Flags): Promise<ExitCode> {
  const { terminal } = invocation
  const { threshold, passK: k } = flags
  const start = await prepare(invocation, file, flags)
  const client = connect(invocation)
  if (flags.baseline !== undefined) await client.getEval(flags.baseline)

  const { id, graph, progress, baseline: twin } = await start(client)
  const baseline = flags.baseline ?? twin ?? undefined
  terminal.note(`Eval ${id} of ${graph.name}: ${progress.total} trials. It goes on if you leave.`, 'bold')
  const { onConnect, onDisconnect } = outageNotes(terminal)
  let shown = 0
  const onProgress = ({ progress: { finished, total, passed } }: Eval): void => {
    onConnect()
    if (finished > shown) terminal.note(`${finished} of ${total} finished, ${passed} passed`, 'dim')
    shown = finished
  }
  const result = await client.waitForEval(id, { onProgress, onDisconnect })
  const trials = await collect(allPages((after) => client.listTrials(id, { after })))
  const failures = trials.filter(({ status }) => status === 'failed')
  const isCompared = twin === null || (await client.waitForEval(twin, { onDisconnect })).status === 'succeeded'
  const comparison = baseline === undefined ? undefined : await client.compareEvals(id, baseline)

  const score = result.passK[k - 1] ?? 0
  const reached = score + ROUNDING >= threshold
  const ok = result.status === 'succeeded' && isCompared && reached && comparison?.verdict !== 'worse'
  const verdict =
    result.status === 'succeeded'
      ? `pass^${k} is ${percent(score)}, which ${reached ? 'meets' : 'is below'} the threshold of ${percent(threshold)}.`
      : `The eval did not finish: ${result.error?.message ?? `it is ${result.status}`}`
  const text = [
    ...describeEval(result, failures, comparison),
    ...(isCompared ? [] : [`The baseline ${twin} did not finish.`]),
    verdict,
  ].join('\n')
  terminal.result({ ...result, ok, threshold, failures, comparison }, text)
  return ok ? EXIT.ok : EXIT.failed
}
