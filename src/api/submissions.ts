// Accepts new runs, and forks of earlier ones.

import type { Budget, Plan } from '../core/compile/plan.js'
import { suggest } from '../core/compile/report.js'
import type { Forecast, ForkRequest, Run, RunBudget, RunRequest } from '../core/contract/run.js'
import type { Caller } from '../core/contract/tool.js'
import { digest } from '../core/digest.js'
import { parseDuration } from '../core/duration.js'
import { differs, forecast } from '../core/graph/forecast.js'
import { topologyOf } from '../core/graph/topology.js'
import { parseTraceparent } from '../core/insight/spans.js'
import type { Json } from '../core/json.js'
import { validateInput, within } from '../core/schema/validate.js'
import type { Transaction } from '../store/database.js'
import { noteLessonUses, readPurpose, setPurpose, setTraceparent } from '../store/insight/runs.js'
import { inheritResults, readSettledNodes } from '../store/results.js'
import { readRun } from '../store/run-views.js'
import { createRun, findByIdempotencyKey, type NewRun, readContent, readHeader } from '../store/runs.js'
import type { ApiContext } from './context.js'
import type { Pinned } from './library.js'
import { invalid } from './problems.js'

/** `traceparent` is the request's header of that name, and is ignored unless it is well formed. */
export type Submitter = { caller: Caller; idempotencyKey?: string; traceparent?: unknown }

export function linkToTemporal({ settings }: ApiContext): (runId: string) => string | null {
  const { uiUrl, namespace } = settings.temporal
  return (runId) =>
    uiUrl === undefined ? null : `${uiUrl}/namespaces/${encodeURIComponent(namespace)}/workflows/${runId}`
}

export function showRun(context: ApiContext, id: string): Promise<Run> {
  const nodeIds = async (program: string): Promise<string[]> =>
    (await context.library.pinned(program)).plan.nodes.map((node) => node.id)
  return readRun(context.database, id, linkToTemporal(context), nodeIds)
}

export function mergeBudget(base: Budget | undefined, { time, ...spend }: RunBudget = {}): Budget {
  return { ...base, ...spend, ...(time === undefined ? {} : { timeMs: parseDuration(time) }) }
}

function requireValidInput(plan: Plan, input: Json): void {
  const violations = validateInput(plan, input)
  if (violations.length > 0) throw invalid('invalid_input', within('input', violations))
}

function pinnedFields({ id, plan, version }: Pinned): Pick<NewRun, 'graph' | 'version' | 'program' | 'concurrency'> {
  return { graph: plan.name, version, program: id, concurrency: plan.concurrency ?? null }
}

type Draft = { run: Omit<NewRun, 'caller' | 'idempotency'>; alongside: (sql: Transaction, id: string) => void }

/** A key that has been used gives its run again, whatever has become of the graph since. */
async function accept(
  context: ApiContext,
  { caller, idempotencyKey: key, traceparent }: Submitter,
  request: unknown,
  draft: () => Promise<Draft>,
): Promise<string> {
  const { database } = context
  const idempotency = key === undefined ? undefined : { key, digest: digest(request) }
  for (;;) {
    const earlier = idempotency && (await findByIdempotencyKey(database, caller.name, idempotency.key))
    if (earlier !== undefined && earlier.digest === idempotency?.digest) return earlier.id
    if (earlier !== undefined) {
      throw invalid('idempotency_key_reused', [
        { path: 'Idempotency-Key', message: 'This key was used for a different request' },
      ])
    }
    const { run, alongside } = await draft()
    const id = await database.transaction(async (sql) => {
      const created = await createRun(sql, { ...run, caller, idempotency })
      if (created === undefined) return undefined
      if (parseTraceparent(traceparent) !== undefined) setTraceparent(sql, created, String(traceparent))
      alongside(sql, created)
      return created
    })
    if (id === undefined) continue
    context.log.debug({ runId: id, graph: run.graph, by: caller.name }, 'A run was accepted')
    context.deliver()
    return id
  }
}

export function submitRun(context: ApiContext, submitter: Submitter, request: RunRequest): Promise<string> {
  const { input = {}, thread = null, metadata = {} } = request
  return accept(context, submitter, request, async () => {
    const pinned = await context.library.pin(request.graph, request.version)
    requireValidInput(pinned.plan, input)
    return {
      run: {
        ...pinnedFields(pinned),
        input,
        thread,
        metadata,
        budget: mergeBudget(pinned.plan.budget, request.budget),
      },
      alongside: (sql, id) => noteLessonUses(sql, id, pinned.program),
    }
  })
}

async function planFork(
  { database, library }: ApiContext,
  id: string,
  request: ForkRequest,
): Promise<Draft & { forecast: Forecast }> {
  const { from, version } = request
  const [header, content, settled, purpose] = await Promise.all([
    readHeader(database, id),
    readContent(database, id),
    readSettledNodes(database, id),
    readPurpose(database, id),
  ])
  if (purpose !== null && version !== undefined) {
    // Forks share their effects, so a real run would take a trial's stubbed calls for ones that had been made.
    throw invalid('invalid_request', [
      { path: 'version', message: 'Belay started this run itself, so its forks keep its version and stubs' },
    ])
  }
  const before = await library.pinned(header.program)
  const after =
    version === undefined ? before : await library.pin(header.graph, version === 'latest' ? undefined : version)
  const { plan } = after
  const ids = plan.nodes.map((node) => node.id)
  if (!ids.includes(from))
    throw invalid('invalid_request', [
      { path: 'from', message: `${plan.name} has no node "${from}"`, remedy: suggest(from, ids) },
    ])
  const { input = content.input } = request
  requireValidInput(plan, input)

  const expected = forecast(
    plan,
    settled,
    (node) => node.id === from || differs(node, { ...before, input: content.input }, { plan, input }),
  )
  const nodes = { redone: [...topologyOf(plan).fromHereOn(from)], kept: expected.reuse }
  const fork = { of: id, origin: header.origin, from }
  return {
    run: {
      ...pinnedFields(after),
      input,
      thread: header.thread,
      metadata: content.metadata,
      budget: content.budget,
      fork,
    },
    alongside(sql, created) {
      inheritResults(sql, id, created, nodes)
      if (purpose === null) noteLessonUses(sql, created, after.program)
      else setPurpose(sql, created, purpose)
    },
    forecast: expected,
  }
}

export async function forecastFork(context: ApiContext, id: string, request: ForkRequest): Promise<Forecast> {
  return (await planFork(context, id, request)).forecast
}

export function forkRun(context: ApiContext, submitter: Submitter, id: string, request: ForkRequest): Promise<string> {
  return accept(context, submitter, [id, request], () => planFork(context, id, request))
}
