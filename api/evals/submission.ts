// Checks an eval and pins what it runs, so that every trial meets the same graph, lessons and cases.

import type { Problem as Detail } from '../../core/compile/report.js'
import { suggest } from '../../core/compile/suggest.js'
import { usesOf } from '../../core/compile/uses.js'
import { type EvalCase, type EvalRequest, MAX_TRIALS, type RerunRequest } from '../../core/contract/eval.js'
import { type Program, planOf } from '../../core/engine/program.js'
import { stubbedTools } from '../../core/evals/command-checks.js'
import { conditionProblems } from '../../core/evals/conditions.js'
import { type Script, withoutChecks, withoutRules, withStubs, wordingsOf } from '../../core/evals/trial.js'
import { teach } from '../../core/lessons/teaching.js'
import { GRAPH_PREFIX } from '../../core/loop/names.js'
import { callerOf, ownershipOf, type Principal } from '../../core/people/principal.js'
import { labelOf } from '../../core/rules/judge.js'
import { rulesOn } from '../../core/rules/ruling.js'
import { WHOLE_RUN } from '../../core/rules/viewpoint.js'
import { validateInput } from '../../core/schema/validate.js'
import { within } from '../../core/schema/violations.js'
import { digest } from '../../core/values/digest.js'
import { parseDuration } from '../../core/values/duration.js'
import { matchesGlob } from '../../core/values/glob.js'
import type { Sql } from '../../store/database.js'
import { createEval, listCases, type NewEval, type StoredEval } from '../../store/evals/evals.js'
import { fileIdsIn, handOverFiles } from '../../store/files.js'
import { readCatalogue } from '../../store/installation.js'
import { findLessons, type StoredLesson } from '../../store/lessons/lessons.js'
import { saveProgram } from '../../store/programs.js'
import type { RequestKey } from '../../store/request-keys.js'
import { RunNotFound } from '../../store/run-transaction.js'
import { fileReaderOf } from '../access/roles.js'
import type { ApiContext } from '../context.js'
import { actOnce } from '../http/idempotency.js'
import { invalid } from '../http/problems.js'
import { caseOfRun } from './past-case.js'

const DEFAULT_CONCURRENCY = 4
const DEFAULT_TIMEOUT_MS = 15 * 60_000
const MOST_PROBLEMS = 50

function refuse(problems: Detail[]): void {
  if (problems.length > 0) throw invalid('invalid_eval', problems.slice(0, MOST_PROBLEMS))
}

/** A misspelt name would leave a tool with another result than was meant, and nobody would notice. */
function toolProblems(program: Program, path: string, patterns: string[]): Detail[] {
  const tools = Object.keys(program.tools)
  return patterns
    .filter((pattern) => !tools.some((tool) => matchesGlob(pattern, tool)))
    .map((pattern) => ({ path, message: `${program.root} uses no tool "${pattern}"`, remedy: suggest(pattern, tools) }))
}

function scriptProblems(program: Program, at: string, { gates = [], stubs = {} }: Script): Detail[] {
  return [
    ...toolProblems(program, `${at}stubs`, Object.keys(stubs)),
    ...gates.flatMap((answer, index) => [
      ...conditionProblems(`${at}gates[${index}].if`, answer.if, ['input', 'args', 'show', 'asked']),
      ...toolProblems(program, `${at}gates[${index}].tool`, answer.tool === undefined ? [] : [answer.tool]),
    ]),
  ]
}

function caseProblems(program: Program, at: string, each: EvalCase): Detail[] {
  const plan = planOf(program, program.root)
  return [
    ...wordingsOf(each).flatMap((input, index) =>
      within(index === 0 ? `${at}input` : `${at}rewordings[${index - 1}]`, validateInput(plan, input)),
    ),
    ...[each.assert ?? []]
      .flat()
      .flatMap((test) => conditionProblems(`${at}assert`, test, ['input', 'output', 'effects', 'expected'])),
  ]
}

async function priceProblems({ database }: ApiContext, program: Program, request: EvalRequest): Promise<Detail[]> {
  if (request.budget?.usd === undefined) return []
  const used = Object.values(program.graphs).flatMap((plan) => usesOf(plan).models)
  return ((await readCatalogue(database))?.models ?? [])
    .filter(({ name, priced }) => !priced && used.includes(name))
    .map(({ name }) => ({
      path: 'budget.usd',
      message: `The model "${name}" has no price`,
      remedy: 'use budget.tokens',
    }))
}

async function chooseLessons({ database }: ApiContext, { graph, lessons }: EvalRequest): Promise<StoredLesson[]> {
  const { with: added = [], without = [] } = lessons ?? {}
  const all = await findLessons(database, { graph })
  const unknown = [...added, ...without.filter((id) => id !== '*')].filter((id) => !all.some((each) => each.id === id))
  refuse(unknown.map((id) => ({ path: 'lessons', message: `${graph} has no lesson "${id}"` })))
  const isKept = ({ id, status, tenant }: StoredLesson): boolean =>
    status === 'accepted' && tenant === null && !without.includes(id) && !without.includes('*')
  return all.filter((lesson) => added.includes(lesson.id) || isKept(lesson))
}

async function completed(context: ApiContext, { fromRun, ...given }: EvalCase, index: number): Promise<EvalCase> {
  if (fromRun === undefined) return given
  try {
    return { ...(await caseOfRun(context, fromRun)), ...given }
  } catch (error) {
    if (!(error instanceof RunNotFound)) throw error
    throw invalid('invalid_eval', [{ path: `cases[${index}].fromRun`, message: error.message }])
  }
}

function identified(cases: EvalCase[]): NewEval['cases'] {
  const twins = new Map<string, number>()
  return cases.map((definition, index) => {
    const content = digest(wordingsOf(definition), [definition.assert ?? []].flat(), definition.expected ?? null)
    twins.set(content, (twins.get(content) ?? 0) + 1)
    return { name: definition.name ?? `case ${index + 1}`, identity: `${content}.${twins.get(content)}`, definition }
  })
}

/** So that nobody takes a comparison for one without these. */
function rulesKept({ config }: ApiContext, program: Program): string[] {
  const called = Object.keys(program.graphs).filter((name) => name !== program.root)
  const tools = [...Object.keys(program.tools), ...called.map((name) => GRAPH_PREFIX + name)]
  const rules = tools.flatMap((tool) => rulesOn(tool, config.policies, program, WHOLE_RUN))
  return [...new Set(rules.map((rule) => labelOf(rule).name))]
}

async function prepareEval(
  context: ApiContext,
  caller: Principal,
  request: EvalRequest,
  field: 'version' | 'against',
): Promise<NewEval> {
  const { database, library } = context
  const { graph, name = null, trials = 1, budget = {}, live = [], checks = true, gates, stubs, signals } = request
  if (trials * request.cases.length > MAX_TRIALS) {
    refuse([{ path: 'trials', message: `An eval may have ${MAX_TRIALS} trials over all its cases` }])
  }
  const base = await library.untaught(graph, request[field], field)
  const taught = teach(base.program, await chooseLessons(context, request))
  const { rules = true } = request
  const checked = checks ? taught : withoutChecks(taught)
  const program = rules ? checked : withoutRules(checked)
  const cases: EvalCase[] = []
  for (const [index, each] of request.cases.entries()) cases.push(await completed(context, each, index))
  refuse([
    ...scriptProblems(program, '', request),
    ...toolProblems(program, 'live', live),
    ...(await priceProblems(context, program, request)),
    ...request.cases.flatMap((each, index) => scriptProblems(program, `cases[${index}].`, each)),
    ...cases.flatMap((each, index) => caseProblems(program, `cases[${index}].`, each)),
  ])

  const terms = {
    name,
    trials,
    budget,
    live,
    checks,
    rules,
    rulesKept: rules ? [] : rulesKept(context, withStubs(program, [request], live)),
    gates,
    stubs,
    signals,
    timeoutMs: parseDuration(request.timeout) ?? DEFAULT_TIMEOUT_MS,
    asked: { lessons: request.lessons, concurrency: request.concurrency },
    lessons: (program.lessons ?? []).map(({ id }) => id),
    stubbed: stubbedTools(withStubs(program, [request, ...cases], live)),
  }
  const { concurrency = DEFAULT_CONCURRENCY } = request
  return {
    graph,
    version: base.version,
    program: await saveProgram(database, program),
    caller: callerOf(caller),
    concurrency,
    terms,
    cases: identified(cases),
  }
}

/** With `against`, both evals are checked before either starts. */
export async function submitEval(
  context: ApiContext,
  caller: Principal,
  request: EvalRequest,
  key?: RequestKey,
): Promise<string> {
  const { against } = request
  const ours = await prepareEval(context, caller, request, 'version')
  const cases = ours.cases.map(({ definition }) => definition)
  const other = against === undefined ? undefined : await prepareEval(context, caller, { ...request, cases }, 'against')
  return context.database.transaction((sql) =>
    actOnce(sql, key, 'eval', async () => {
      handOverFiles(sql, fileReaderOf(caller), ownershipOf(caller), fileIdsIn(cases))
      return createEval(sql, { ...ours, terms: { ...ours.terms, baseline: other && createEval(sql, other) } })
    }),
  )
}

/** The request that started an eval, with these changes. Cases made from runs are taken as they were filled in then. */
export async function requestAgain(
  sql: Sql,
  { summary, terms }: StoredEval,
  changes: RerunRequest,
): Promise<EvalRequest> {
  const { name, trials, budget, timeoutMs, live, checks, rules, gates, stubs, signals } = terms
  // An eval of an earlier release has only the lessons that its request came to.
  const { asked = { lessons: { with: terms.lessons, without: ['*'] } } } = terms
  return {
    graph: summary.graph.name,
    name: name ?? undefined,
    timeout: `${timeoutMs}ms`,
    cases: await listCases(sql, summary.id),
    ...{ trials, budget, live, checks, rules, gates, stubs, signals },
    ...asked,
    ...changes,
  }
}
